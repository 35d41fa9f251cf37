package object

import (
	"bytes"
	"os"
	"unsafe"

	"golang.org/x/sys/unix"
)

// Changed reports whether the file's path no longer leads to what was opened.
func (f *File) Changed() bool {
	if f.info == nil {
		return false
	}
	now, err := os.Stat(f.Path)
	return err != nil || !os.SameFile(f.info, now) || now.Size() != f.info.Size() || !now.ModTime().Equal(f.info.ModTime())
}

// Overwritten reports whether the file was truncated or written to in place, as
// cp does, which shows through the mapping. A linker makes a new file, which does not.
func (f *File) Overwritten() bool {
	if f.info == nil || f.abandoned {
		return false
	}
	now, err := os.Stat(f.Path)
	switch {
	case err != nil || !os.SameFile(f.info, now):
		return false
	case now.Size() != f.info.Size():
		return true
	}
	// A file that was only touched, or copied over with its like, still has its build ID.
	return !now.ModTime().Equal(f.info.ModTime()) && (f.buildID == nil || !bytes.Equal(f.findBuildID(), f.buildID))
}

// Abandon puts zeros in place of the file, so that the strings and slices that
// still point into it neither fault nor show another build's data.
func (f *File) Abandon() {
	if f.abandoned = true; f.info != nil {
		// If this fails, the old mapping stays, and the callers' guard against faults with it.
		_, _ = unix.MmapPtr(-1, 0, unsafe.Pointer(unsafe.SliceData(f.Data)), uintptr(len(f.Data)), unix.PROT_READ, unix.MAP_PRIVATE|unix.MAP_ANON|unix.MAP_FIXED)
	}
}

// Abandoned reports whether Abandon was called.
func (f *File) Abandoned() bool { return f.abandoned }

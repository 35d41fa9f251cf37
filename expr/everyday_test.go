package expr

import "testing"

func TestEverydayLibrary(t *testing.T) {
	runCases(t, "everyday.cpp", "c++20", "g++", "clang++-19 -stdlib=libc++")
}

func TestRunTimeOfLibstdcxx(t *testing.T) { runCases(t, "libstdcxx.cpp", "c++17", "g++") }

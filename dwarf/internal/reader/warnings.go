package reader

import "sync"

// maxWarnings bounds what is said of one file: damage seldom comes alone.
const maxWarnings = 5

// warnings passes each text on once, on the goroutine that owns the file.
type warnings struct {
	mu      sync.Mutex
	config  *Config // nil while they are held back
	seen    map[string]bool
	pending []string
}

// add may be called from other goroutines only during a hold.
func (w *warnings) add(text string) {
	w.mu.Lock()
	if w.seen == nil {
		w.seen = map[string]bool{}
	}
	if !w.seen[text] && len(w.seen) < maxWarnings {
		w.seen[text] = true
		w.pending = append(w.pending, text)
	}
	config := w.config
	w.mu.Unlock()
	if config != nil {
		w.deliverTo(config)
	}
}

// hold keeps warnings back until the returned function is called.
func (w *warnings) hold() (release func()) {
	config := w.config
	w.config = nil
	return func() { w.deliverTo(config) }
}

func (w *warnings) deliverTo(config *Config) {
	pending := w.pending
	w.config, w.pending = config, nil
	for _, text := range pending {
		if config.Warn != nil {
			config.Warn(text)
		}
	}
}

func (w *warnings) reset() { clear(w.seen) }

package command

import (
	"io"
	"sync"
	"time"

	"github.com/schollz/progressbar/v3"
)

// Work that ends sooner than this shows no progress.
const progressDelay = 400 * time.Millisecond

// progress is the one line on a terminal that says how far the work is.
type progress struct {
	mu    sync.Mutex
	out   io.Writer // nil unless it is a terminal
	start time.Time
	bar   *progressbar.ProgressBar
	step  string
	total int
}

func newProgress(out io.Writer) *progress {
	if !isTerminal(out) {
		out = nil
	}
	return &progress{out: out, start: time.Now()}
}

// show updates the line. A total of zero means that the step's length is unknown.
func (p *progress) show(step string, done, total int) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.out == nil || total > 0 && time.Since(p.start) < progressDelay {
		return
	}
	if p.bar == nil || step != p.step || total != p.total {
		p.erase()
		p.step, p.total = step, total
		if total == 0 {
			total = -1
		}
		p.bar = progressbar.NewOptions(total,
			progressbar.OptionSetWriter(p.out),
			progressbar.OptionSetDescription(step),
			progressbar.OptionSetWidth(20),
			progressbar.OptionSetPredictTime(false),
			progressbar.OptionThrottle(80*time.Millisecond),
			progressbar.OptionClearOnFinish())
	}
	_ = p.bar.Set(done) // a terminal that fails loses only the bar
}

// clear erases the line, to make room for a message.
func (p *progress) clear() {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.erase()
}

// turnOff stops all progress, for a run that is quiet or logs to the terminal.
func (p *progress) turnOff() {
	p.clear()
	p.out = nil
}

func (p *progress) erase() {
	if p.bar != nil {
		_ = p.bar.Finish()
		p.bar = nil
	}
}

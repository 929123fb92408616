package web

import "sync"

// workerPool serves the streams that have something to send. A few goroutines with warm stacks and buffers do that
// faster than one goroutine for each stream. A slow stream delays no other: while any stream is queued, a spare worker
// is ready to run, and gets a processor as soon as another worker blocks.
type workerPool struct {
	mu    sync.Mutex
	queue []*stream
	// spare is set from when a worker is started until it runs.
	spare bool
}

func (p *workerPool) add(s *stream) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.queue = append(p.queue, s)
	p.keepSpare()
}

func (p *workerPool) keepSpare() {
	if len(p.queue) > 0 && !p.spare {
		p.spare = true
		go p.work()
	}
}

func (p *workerPool) work() {
	p.mu.Lock()
	p.spare = false
	for len(p.queue) > 0 {
		next := p.queue[0]
		p.queue[0], p.queue = nil, p.queue[1:]
		p.keepSpare()
		p.mu.Unlock()
		next.serve()
		p.mu.Lock()
	}
	p.mu.Unlock()
}

package web

import "sync"

// crew serves the streams that have something to send. A few goroutines with warm stacks and buffers do
// that faster than one for each stream. Yet no stream waits for a slow one: while any is queued, a spare worker is
// ready to run, and gets a processor as soon as another blocks.
type crew struct {
	mu    sync.Mutex
	queue []*stream
	// spare is set from when a worker is started until it runs.
	spare bool
}

func (c *crew) add(s *stream) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.queue = append(c.queue, s)
	c.keepSpare()
}

func (c *crew) keepSpare() {
	if len(c.queue) > 0 && !c.spare {
		c.spare = true
		go c.work()
	}
}

func (c *crew) work() {
	c.mu.Lock()
	c.spare = false
	for len(c.queue) > 0 {
		next := c.queue[0]
		c.queue[0], c.queue = nil, c.queue[1:]
		c.keepSpare()
		c.mu.Unlock()
		next.serve()
		c.mu.Lock()
	}
	c.mu.Unlock()
}

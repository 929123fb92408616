package raft

import (
	"context"
	"sync"
)

// AnswerWith sets how this node answers Ask.
func (n *Node) AnswerWith(answer func(question []byte) []byte) { n.answer.Store(&answer) }

// Ask puts a question to every other member, and returns their answers by id. That of one that takes over a second is nil.
func (n *Node) Ask(ctx context.Context, question []byte) map[string][]byte {
	ctx, cancel := context.WithTimeout(ctx, statusTimeout)
	defer cancel()
	answers := map[string][]byte{}
	var mu sync.Mutex
	var asking sync.WaitGroup
	for _, id := range n.others() {
		asking.Go(func() {
			answer, _ := call[[]byte](ctx, n.peer(id), "Answer", question)
			mu.Lock()
			defer mu.Unlock()
			answers[id] = answer
		})
	}
	asking.Wait()
	return answers
}

// Answer takes another member's Ask.
func (s service) Answer(question []byte, answer *[]byte) error {
	if respond := s.node.answer.Load(); respond != nil {
		*answer = (*respond)(question)
	}
	return nil
}

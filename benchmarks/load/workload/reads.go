package workload

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
)

func (p Plan) reads(read func(Client, Document) ([]byte, error), target string) measurement {
	return func(ctx context.Context, s stage) (Sample, error) {
		doc := Document{"read", "json"}
		want, err := p.publishForReading(s, doc, read)
		if err != nil {
			return Sample{}, err
		}
		if err := catchUp(s, doc); err != nil {
			return Sample{}, err
		}
		return p.drive(ctx, s, target, p.ReadClients, func(_ int, client Client) operation {
			return func() error {
				got, err := read(client, doc)
				if err == nil && !bytes.Equal(got, want) {
					err = fmt.Errorf("a read differs from the first: %.100q", got)
				}
				return err
			}
		})
	}
}

// publishForReading returns a first reply, whose values it has checked. Later ones need only be compared with it.
func (p Plan) publishForReading(s stage, doc Document, read func(Client, Document) ([]byte, error)) ([]byte, error) {
	text := jsonOf(p.readValues(0), 0, readKeys)
	client := s.Connect(s.leader, Patience)
	defer client.Close()
	if _, err := client.Put(doc, text); err != nil {
		return nil, err
	}
	if releaser, ok := s.Cluster.(Releaser); ok {
		if err := releaser.Offer(doc, text); err != nil {
			return nil, err
		}
	}
	reply, err := read(client, doc)
	if err != nil {
		return nil, err
	}
	var got, values map[string]string
	if errors.Join(json.Unmarshal(reply, &got), json.Unmarshal(text, &values)) != nil || !maps.Equal(got, values) {
		return nil, fmt.Errorf("a read differs from what was written: %.100q", reply)
	}
	return bytes.Clone(reply), nil
}

// catchUp returns once every node has the document, so that a local read of it is sure to succeed.
func catchUp(s stage, doc Document) error {
	for node := range s.nodes + s.replicas {
		client := s.Connect(node, Patience)
		_, err := client.Read(doc)
		client.Close()
		if err != nil {
			return err
		}
	}
	return nil
}

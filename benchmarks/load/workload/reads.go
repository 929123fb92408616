package workload

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"maps"
)

func (p Plan) reads(read func(Client, Document) ([]byte, error), target string) func(context.Context, stage) (Sample, error) {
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
	random, values := p.random(0), map[string]string{}
	for i := range readKeys {
		values[fmt.Sprintf("entry%03d", i)] = string(appendValue(nil, valueSize, random))
	}
	text, _ := json.Marshal(values) // A map of strings cannot fail.
	client := s.Connect(s.leader, Patience)
	defer client.Close()
	if _, err := client.Put(doc, text); err != nil {
		return nil, err
	}
	reply, err := read(client, doc)
	if err != nil {
		return nil, err
	}
	var got map[string]string
	if json.Unmarshal(reply, &got) != nil || !maps.Equal(got, values) {
		return nil, fmt.Errorf("a read differs from what was written: %.100q", reply)
	}
	return bytes.Clone(reply), nil
}

// catchUp returns once every node has the document, so that a local read of it is sure to succeed.
func catchUp(s stage, doc Document) error {
	for node := range s.nodes {
		client := s.Connect(node, Patience)
		_, err := client.Read(doc)
		client.Close()
		if err != nil {
			return err
		}
	}
	return nil
}

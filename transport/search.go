package transport

import "github.com/keelson-config/keelson/core/center"

const searchPageSize = 100

func (s *Server) search(r request) error {
	page, err := r.page(searchPageSize)
	if err != nil {
		return err
	}
	hits, more, err := s.center.Search(r.ctx(), r.caller, center.Query{Text: r.query.Get("q"), Namespace: r.query.Get("namespace"), Page: page})
	if err != nil {
		return err
	}
	found := struct {
		Results []center.Hit `json:"results"`
		Next    string       `json:"next,omitempty"`
	}{Results: hits}
	if more {
		last := hits[len(hits)-1]
		found.Next = last.Namespace + "/" + last.DataID
	}
	return r.replyJSON(found)
}

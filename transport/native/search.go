package native

import (
	"github.com/keelson-config/keelson/core/center"
	"github.com/keelson-config/keelson/transport/internal/web"
)

const searchPageSize = 100

func search(r *web.Request) error {
	page, err := r.Page(searchPageSize)
	if err != nil {
		return err
	}
	query := center.Query{Text: r.Query.Get("q"), Namespace: r.Query.Get("namespace"), Page: page}
	hits, more, err := r.Center.Search(r.Ctx(), r.Caller, query)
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
	return r.ReplyJSON(found)
}

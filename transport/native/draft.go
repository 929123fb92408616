package native

import (
	"errors"

	"github.com/keelson-config/keelson/core"
	"github.com/keelson-config/keelson/core/center"
	"github.com/keelson-config/keelson/core/format"
	"github.com/keelson-config/keelson/transport/internal/web"
)

// keyOptions are ?part= and ?string, for a key's edit in a JSON body.
type keyOptions struct {
	Part     int  `json:"part"`
	AsString bool `json:"string"`
}

type draftFault struct {
	Detail string `json:"detail"`
	Line   int    `json:"line,omitempty"`
	Column int    `json:"column,omitempty"`
}

type draftResult struct {
	Content string        `json:"content"`
	Format  format.Format `json:"format"`
	Keys    [][2]string   `json:"keys"`
	// Parts has the keys of every part, if the text has several or a condition.
	Parts    []format.PartEntry `json:"parts,omitempty"`
	Warnings []string           `json:"warnings,omitempty"`
}

// tryDraft answers 200 even for a text with a fault, because finding faults is its purpose.
func tryDraft(r *web.Request) error {
	if err := mayWrite(r); err != nil {
		return err
	}
	var body struct {
		Content string        `json:"content"`
		Format  format.Format `json:"format"`
		Edits   []struct {
			Op    string  `json:"op"`
			Key   string  `json:"key"`
			Value *string `json:"value"`
			keyOptions
		} `json:"edits"`
	}
	// There is room for a text and a value of full size, with JSON's escapes.
	if err := r.DecodeJSON(6*r.Center.Limits().DocumentSize+maxLoginSize, &body); err != nil {
		return err
	}
	draft := center.Draft{ID: docID(r), Text: body.Content, Format: body.Format}
	for i, edit := range body.Edits {
		if sets := edit.Value != nil; sets && edit.Op != "set" || !sets && edit.Op != "delete" {
			return core.Errorf(core.ErrInvalid,
				`edits[%d] must have the op "set" and a value, or the op "delete" and none`, i)
		}
		target := format.Target{Key: edit.Key, Part: edit.Part, AsString: edit.AsString}
		draft.Edits = append(draft.Edits, center.KeyEdit{Target: target, Value: edit.Value})
	}
	parsed, err := r.Center.Try(r.Ctx(), r.Caller, draft)
	if errors.Is(err, core.ErrBadContent) {
		fault := core.AsError(err)
		return r.ReplyJSON(map[string]draftFault{"fault": {fault.Message, fault.Line, fault.Column}})
	}
	if err != nil {
		return err
	}
	result := draftResult{
		Content: parsed.Text(), Format: parsed.Format(), Keys: [][2]string{}, Warnings: parsed.Warnings(),
	}
	for _, entry := range parsed.Entries() {
		result.Keys = append(result.Keys, [2]string{entry.Key, entry.Value})
	}
	if entries := parsed.PartEntries(); len(entries) > 0 && entries[0].Number > 0 {
		result.Parts = entries
	}
	return r.ReplyJSON(result)
}

package sdk

import (
	"context"
	"net/http"
)

// SchemaTarget is what a JSON Schema is attached to. Set one field.
type SchemaTarget struct {
	// Document is NAMESPACE/DATAID.
	Document string `json:"document,omitempty"`
	// View is NAMESPACE/PROFILE,PROFILE. Its schema checks the merged result.
	View string `json:"view,omitempty"`
}

func (t SchemaTarget) call(method string, options []Option) (call, error) {
	switch {
	case t.View == "":
		return docCall(method, t.Document, options, "schema")
	case t.Document != "":
		return call{}, errorf(ErrInvalid, "a schema is for a Document or a View; set only one")
	}
	return viewCall(method, t.View, options, "schema")
}

// Schemas lists the documents and views that have a schema, among those that the caller may read.
func (c *Client) Schemas(ctx context.Context, options ...Option) ([]SchemaTarget, error) {
	var reply struct{ Schemas []SchemaTarget }
	err := c.decode(ctx, newCall(http.MethodGet, "/v1/schemas", nil, options), &reply)
	return reply.Schemas, err
}

// Schema returns a schema's text, and the version for IfVersion.
func (c *Client) Schema(ctx context.Context, target SchemaTarget, options ...Option) (Document, error) {
	r, err := target.call(http.MethodGet, options)
	return c.readText(ctx, r, err)
}

// SetSchema attaches a schema. It requires an admin of the target, and is ErrSchema if today's content fails it.
func (c *Client) SetSchema(ctx context.Context, target SchemaTarget, schema string, options ...Option) (Result, error) {
	r, err := target.call(http.MethodPut, options)
	if err != nil {
		return Result{}, err
	}
	return c.write(ctx, r, []byte(schema))
}

// DeleteSchema removes a schema.
func (c *Client) DeleteSchema(ctx context.Context, target SchemaTarget, options ...Option) (Result, error) {
	r, err := target.call(http.MethodDelete, options)
	if err != nil {
		return Result{}, err
	}
	return c.write(ctx, r, nil)
}

package core

import (
	"context"
)

func (m *manager) Linearize(ctx context.Context) error { return m.log.Linearize(ctx) }

func (m *manager) Commit(ctx context.Context, write Write) (Result, error) {
	warnings, err := m.checker.check(ctx, &write)
	if err != nil {
		return Result{}, err
	}
	result, err := m.log.Commit(ctx, write)
	if err != nil {
		return Result{}, err
	}
	result.Warnings = append(warnings, result.Warnings...)
	return result, nil
}

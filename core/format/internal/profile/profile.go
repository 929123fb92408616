// Package profile reads what a file tells Spring Boot about profiles: the keys
// that do so, in any spelling, and expressions such as "prod & !eu".
package profile

import (
	"regexp"
	"slices"
	"strings"
)

// Condition reports whether an expression holds for the given profiles.
type Condition func(profiles []string) bool

const maxTokens = 1000

var token = regexp.MustCompile(`[(),&|!]|[^(),&|!\s]+`)

// Parse reads expressions parted by commas, of which one must hold.
func Parse(text string) (Condition, bool) {
	p := parser{tokens: token.FindAllString(text, maxTokens+1)}
	if len(p.tokens) > maxTokens {
		return nil, false
	}
	condition := p.chain(",", p.expression)
	return condition, !p.failed && len(p.tokens) == 0
}

type parser struct {
	tokens []string
	failed bool
}

func (p *parser) take(token string) bool {
	if len(p.tokens) == 0 || p.tokens[0] != token {
		return false
	}
	p.tokens = p.tokens[1:]
	return true
}

// expression reads operands joined by & or by |. As in Spring, the two do not mix.
func (p *parser) expression() Condition {
	first := p.operand()
	for _, operator := range []string{"&", "|"} {
		if p.take(operator) {
			return join(operator, first, p.chain(operator, p.operand))
		}
	}
	return first
}

func (p *parser) chain(operator string, next func() Condition) Condition {
	condition := next()
	for p.take(operator) {
		condition = join(operator, condition, next())
	}
	return condition
}

func join(operator string, a, b Condition) Condition {
	if operator == "&" {
		return func(profiles []string) bool { return a(profiles) && b(profiles) }
	}
	return func(profiles []string) bool { return a(profiles) || b(profiles) }
}

func (p *parser) operand() Condition {
	switch {
	case p.take("!"):
		negated := p.operand()
		return func(profiles []string) bool { return !negated(profiles) }
	case p.take("("):
		inner := p.expression()
		p.failed = !p.take(")") || p.failed
		return inner
	case len(p.tokens) == 0 || strings.ContainsAny(p.tokens[0], "),&|"):
		p.failed = true
		return nil
	}
	name := p.tokens[0]
	p.tokens = p.tokens[1:]
	return func(profiles []string) bool { return slices.Contains(profiles, name) }
}

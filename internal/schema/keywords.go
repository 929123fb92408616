package schema

import (
	"fmt"
	"maps"
	"slices"
	"strings"
)

// The keywords of all drafts, by what they hold.
var (
	// namedSchemas hold a map of schemas.
	namedSchemas = strings.Fields("properties patternProperties $defs definitions dependentSchemas dependencies")
	// innerSchemas hold a schema or a list of schemas.
	innerSchemas = strings.Fields(`allOf anyOf oneOf not if then else items prefixItems additionalItems
		unevaluatedItems contains additionalProperties unevaluatedProperties propertyNames contentSchema`)
	otherKeywords = strings.Fields(`$schema $id id $ref $anchor $dynamicRef $recursiveRef $vocabulary $comment
		type enum const format title description default examples deprecated readOnly writeOnly
		multipleOf minimum maximum exclusiveMinimum exclusiveMaximum minLength maxLength pattern
		contentEncoding contentMediaType minItems maxItems uniqueItems minContains maxContains
		minProperties maxProperties required dependentRequired`)
)

// Warnings point out unknown keywords. The standard ignores them, so a misspelt rule checks nothing.
func (s *Schema) Warnings() (warnings []string) {
	unknown := map[string]bool{}
	findUnknown(s.source, unknown)
	for _, keyword := range slices.Sorted(maps.Keys(unknown))[:min(len(unknown), maxListed)] {
		warnings = append(warnings, fmt.Sprintf("%.100q is not a keyword of JSON Schema, and checks nothing", keyword))
	}
	return warnings
}

func findUnknown(schemas any, unknown map[string]bool) {
	list, _ := schemas.([]any)
	for _, one := range list {
		findUnknown(one, unknown)
	}
	keywords, _ := schemas.(map[string]any)
	for keyword, held := range keywords {
		switch {
		case slices.Contains(namedSchemas, keyword):
			byName, _ := held.(map[string]any)
			findUnknown(slices.Collect(maps.Values(byName)), unknown)
		case slices.Contains(innerSchemas, keyword):
			findUnknown(held, unknown)
		case !slices.Contains(otherKeywords, keyword) && !strings.HasPrefix(keyword, "x-"):
			unknown[keyword] = true
		}
	}
}

package format

import (
	"bufio"
	"regexp"
	"strings"

	"github.com/keelson-config/keelson/core/format/internal/dotenv"
	"github.com/keelson-config/keelson/core/format/internal/syntax"
)

var (
	shellName = regexp.MustCompile(`^[A-Za-z_][A-Za-z0-9_]*$`)
	// looseName is what dotenv libraries, Docker and kubectl all take.
	looseName = regexp.MustCompile(`^[A-Za-z_.-][A-Za-z0-9_.-]*$`)
)

func (n Node) renderVariables(o Output) (string, error) {
	variables, err := n.Variables()
	if err != nil {
		return "", err
	}
	names := looseName
	if o == AsEnv {
		names = shellName
	}
	var out strings.Builder
	for _, variable := range variables {
		if !names.MatchString(variable.Name) {
			return "", syntax.Errorf("the format %s cannot hold a variable named %q; "+
				"rename the key, or use keelson run", o, variable.Name)
		}
		value, obstacle := o.spell(variable)
		if obstacle != "" {
			return "", syntax.Errorf("the format %s cannot hold the value of %q, %s; "+
				"use the format env or keelson run, or encode the value as base64", o, variable.Key, obstacle)
		}
		out.WriteString(variable.Name + "=" + value + "\n")
	}
	return out.String(), nil
}

// spell writes a value as every reader of this kind of file reads it back, or says what is in the way.
func (o Output) spell(variable Variable) (text, obstacle string) {
	value := variable.Value
	switch o {
	case AsDocker:
		if strings.ContainsAny(value, "\r\n") {
			return "", "which has a line break"
		}
		if len(variable.Name+"="+value) >= bufio.MaxScanTokenSize {
			return "", "which makes a line of over 64 KiB"
		}
		return value, ""
	case AsDotenv:
		if dotenv.Expansion.MatchString(value) {
			return "", "whose ${...} some readers would fill in"
		}
		if text, ok := dotenv.Portable(value); ok {
			return text, ""
		}
		return "", "whose quotes, backslashes or carriage returns its readers disagree about"
	}
	return shellWord(value), ""
}

// shellWord prefers the quotes that dotenv libraries read alike, since such a file is often named .env.
func shellWord(value string) string {
	switch {
	case dotenv.IsHarmless(value):
		return value
	case strings.Contains(value, "'") && !strings.ContainsAny(value, "\"$`\\!"):
		return `"` + value + `"`
	}
	return "'" + strings.ReplaceAll(value, "'", `'\''`) + "'"
}

// IsPortableEnv reports whether dotenv libraries read a text in the output [AsEnv] as a shell does.
func IsPortableEnv(text string) bool {
	parsed, err := dotenv.Dialect.Parse(text)
	return err == nil && len(parsed.Remarks) == 0 && !strings.Contains(text, "\r")
}

package settings

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/agnivade/levenshtein"
)

const (
	variablePrefix = "KEELSON_"
	// FileVariable names the settings file.
	FileVariable = "KEELSON_CONFIG"
)

// clientVariables are often set in the shell that also starts a node.
var clientVariables = []string{
	"KEELSON_ADDR", "KEELSON_TOKEN", "KEELSON_PASSWORD", "KEELSON_CLIENT_NAME", "KEELSON_CLIENT_LABELS",
}

// readVariables returns the KEELSON_* variables. It refuses an unknown one that looks like a misspelt setting,
// because the node would otherwise start without, say, its peers or its certificate. Other unknown ones only
// go into IgnoredVariables, since Kubernetes sets some for any Service named keelson.
func (s *Settings) readVariables(environment []string) (map[string]string, error) {
	variables := map[string]string{}
	for _, variable := range environment {
		if name, text, _ := strings.Cut(variable, "="); strings.HasPrefix(name, variablePrefix) && text != "" {
			variables[name] = text
		}
	}
	known := []string{FileVariable}
	for _, setting := range All {
		if setting.Env != "" {
			known = append(known, setting.Env)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(variables)) {
		if slices.Contains(known, name) || slices.Contains(clientVariables, name) {
			continue
		}
		if err := checkMisspelt(name, known); err != nil {
			return nil, fmt.Errorf("%s: there is no such variable; %w", name, err)
		}
		s.IgnoredVariables = append(s.IgnoredVariables, name)
	}
	return variables, nil
}

func checkMisspelt(name string, known []string) error {
	asKey := canonical(strings.TrimPrefix(name, variablePrefix))
	for _, setting := range All {
		if asKey != strings.ReplaceAll(canonical(strings.TrimPrefix(setting.Key, "keelson.")), ".", "") {
			continue
		}
		if setting.Env == "" {
			return fmt.Errorf("write %s in a settings file, and name that in %s", setting.Key, FileVariable)
		}
		return fmt.Errorf("did you mean %s?", setting.Env)
	}
	for _, meant := range known {
		truncated := strings.HasPrefix(meant, name) && strings.Count(name, "_") > 1
		if levenshtein.ComputeDistance(name, meant) <= 2 || name == meant+"_FILE" || truncated {
			return fmt.Errorf("did you mean %s?", meant)
		}
	}
	return nil
}

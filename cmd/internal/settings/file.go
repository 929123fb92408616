package settings

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/agnivade/levenshtein"

	"github.com/keelson-config/keelson/core/format"
)

// Keys below these prefixes have names that users choose.
const (
	optionsPrefix  = "config.raft.db.options."
	programsPrefix = "keelson.plugins.programs."
)

var (
	// ownedPrefixes are those under which an unknown key is an error. Elsewhere the
	// file may also hold keys of Spring and of Seata's transaction server.
	ownedPrefixes = []string{"keelson.", "config.raft.", "config.file.", "server.raft.", "console.user."}
	// foreignPrefixes are the exceptions: they belong to Seata's client, or to a keystore that is switched off.
	foreignPrefixes = []string{
		"config.raft.serveraddr", "config.raft.username", "config.raft.password",
		"config.raft.tokenvalidityinmilliseconds",
		"server.raft.ssl.client.", "server.raft.ssl.server.",
		"server.raft.ssl.kmfalgorithm", "server.raft.ssl.tmfalgorithm",
	}
	listIndex   = regexp.MustCompile(`\[\d+\]$`)
	placeholder = regexp.MustCompile(`\$\{[^}]*\}`)
	wordStart   = regexp.MustCompile(`([a-z0-9])([A-Z])`)
	separators  = strings.NewReplacer("-", "", "_", "")
)

// canonical returns a form of a key that is the same for kebab-case, snake_case and camelCase.
func canonical(key string) string { return strings.ToLower(separators.Replace(key)) }

// ReadText reads a file of configuration as UTF-8, and checks it in the format that its name suggests.
func ReadText(path string) (*format.Document, error) {
	raw, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	var parsed *format.Document
	text, err := format.Decode(raw, "")
	if err == nil {
		parsed, err = format.Parse(format.ForName(filepath.Base(path)), text)
	}
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return parsed, nil
}

// readFile returns the values of the keys in All. It puts engine options and plugin programs straight into s.
func (s *Settings) readFile(path string) (map[string]value, error) {
	parsed, err := ReadText(path)
	if err != nil {
		return nil, fmt.Errorf("cannot read the settings file: %w", err)
	}
	if !parsed.Format().HasKeys() || parsed.Tree().Kind() != format.Map {
		return nil, fmt.Errorf("%s is not a settings file: that is a map of keys, "+
			"in a file whose name ends in .yml or .properties", path)
	}
	given := map[string]value{}
	var springTLS, springTLSOff string
	for _, entry := range parsed.Entries() {
		written := listIndex.ReplaceAllString(entry.Key, "")
		key := strings.TrimPrefix(written, "seata.")
		found := value{entry.Value, fmt.Sprintf("%s: line %d: %s", path, parsed.Line(entry.Key), written)}
		if strings.HasPrefix(key, "server.ssl.") && entry.Value != "" {
			enabled, err := boolean(entry.Value)
			if key == "server.ssl.enabled" && !enabled && err == nil {
				springTLSOff = key
			}
			springTLS = found.origin
			continue
		}
		continues := written != entry.Key && !strings.HasSuffix(entry.Key, "[0]")
		if err := s.addValue(given, key, found, continues); err != nil {
			return nil, fmt.Errorf("%s: %w", found.origin, err)
		}
	}
	if springTLS != "" && springTLSOff == "" {
		return nil, fmt.Errorf("%s: Spring's TLS settings cannot be honoured, "+
			"and the port would be open without them; use keelson.tls.cert-file and .key-file instead", springTLS)
	}
	return given, nil
}

// addValue records one value of the file. continues is true for a list's items after the first.
func (s *Settings) addValue(given map[string]value, key string, found value, continues bool) error {
	name := canonical(key)
	at := slices.IndexFunc(All, func(setting Setting) bool { return canonical(setting.Key) == name })
	option, isOption := strings.CutPrefix(key, optionsPrefix)
	program, isProgram := strings.CutPrefix(key, programsPrefix)
	switch {
	case at < 0 && !isOption && !isProgram:
		return checkUnknown(name, found.text)
	case placeholder.MatchString(found.text):
		return errors.New("${...} is not resolved in settings; " +
			"write the value itself, or use a flag or a KEELSON_* variable")
	case isOption:
		s.EngineOptions[strings.ToLower(wordStart.ReplaceAllString(option, "$1-$2"))] = found.text
		return nil
	case isProgram:
		return s.setProgram(program, found.text)
	}
	if strings.HasPrefix(name, "keelson.tls.") && found.text != "" {
		found.text = resolvePath(s.fileDir, found.text)
	}
	earlier, repeated := given[All[at].Key]
	switch {
	case continues:
		found = value{earlier.text + "," + found.text, earlier.origin}
	case repeated && earlier.text != found.text:
		return fmt.Errorf("this setting has another value at %s; keep one", earlier.origin)
	}
	given[All[at].Key] = found
	return nil
}

func (s *Settings) setProgram(key, text string) (err error) {
	name, setting, _ := strings.Cut(key, ".")
	program := s.Plugins.Programs[name]
	switch canonical(setting) {
	case "sha256":
		program.SHA256 = text
	case "plaintext":
		program.Plaintext, err = boolean(text)
	default:
		return fmt.Errorf("there is no such setting; a program has %s%s.sha256 and .plaintext", programsPrefix, name)
	}
	s.Plugins.Programs[name] = program
	return err
}

// checkUnknown returns an error for an unknown key, unless it plainly
// belongs to another program or is an empty section.
func checkUnknown(name, text string) error {
	starts := func(prefix string) bool { return strings.HasPrefix(name, prefix) }
	if slices.ContainsFunc(foreignPrefixes, starts) {
		return nil
	}
	keys := []string{optionsPrefix + "NAME", programsPrefix + "NAME.sha256"}
	for _, setting := range All {
		keys = append(keys, setting.Key)
		if setting.Flag != "" && canonical(setting.Flag) == name {
			return fmt.Errorf("that is the name of a flag; in a file, write %s", setting.Key)
		}
	}
	nearest, distance := "", len(name)+100
	for _, key := range keys {
		known := canonical(key)
		if strings.HasPrefix(known, name+".") {
			if text == "" {
				return nil
			}
			return fmt.Errorf("this is a section, not a value; it holds keys such as %s", key)
		}
		d := levenshtein.ComputeDistance(name, known)
		// A known key without its first segment is probably indented one level too little.
		if _, rest, _ := strings.Cut(known, "."); strings.Contains(rest, ".") && rest == name {
			d = 1
		}
		if d < distance {
			nearest, distance = key, d
		}
	}
	if distance <= 2 || slices.ContainsFunc(ownedPrefixes, starts) {
		return fmt.Errorf("there is no such setting; did you mean %s?", nearest)
	}
	return nil
}

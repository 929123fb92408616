package spring

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
)

// file is one of a repository's.
type file struct {
	application, profile, suffix, text string
	// refusable is set if it has something that Keelson may refuse to publish.
	refusable bool
	// dated is set if it has something that makes the real server fail, and that Keelson reads as it was meant.
	dated bool
}

func (f file) name() string {
	return strings.TrimSuffix(f.application+"-"+f.profile, "-default") + f.suffix
}

func (f file) document() string { return f.application + "/" + f.profile + f.suffix }

// setting is a key, split at its levels, and its value: a string, a list of strings, a list of
// routes, or one of the empties.
type setting struct {
	path  []string
	value any
}

type (
	route struct{ path, target string }
	// bare is a value that YAML writes without quotes.
	bare string
	// empty is how YAML writes a key without a value. Properties write nothing after the sign.
	empty string
)

type generator struct {
	*rand.Rand
	file *file
	// serial makes every value tell where it came from.
	serial int
}

func pick[T any](g *generator, choices ...T) T { return choices[g.IntN(len(choices))] }

func (g *generator) chance(percent int) bool { return g.IntN(100) < percent }

var profiles = []string{"dev", "prod", "pre-prod", "eu", "db"}

// repository returns the files of one application, and those that all share.
func (g *generator) repository(application string) (files []file) {
	for _, owner := range []string{"application", application} {
		for _, profile := range append([]string{"default"}, profiles...) {
			if profile != "default" && g.chance(60) || g.chance(10) {
				continue
			}
			suffixes := []string{".yml", ".properties", ".yaml"}
			g.Shuffle(len(suffixes), func(i, j int) { suffixes[i], suffixes[j] = suffixes[j], suffixes[i] })
			for _, suffix := range suffixes[:pick(g, 1, 1, 1, 1, 2)] {
				g.file = &file{application: owner, profile: profile, suffix: suffix}
				g.write()
				files = append(files, *g.file)
			}
		}
	}
	return files
}

func (g *generator) write() {
	isYAML := g.file.suffix != ".properties"
	count := pick(g, 1, 1, 2, 3, 4)
	if isYAML && g.chance(20) {
		g.file.text = "# settings\n---\n"
	}
	for part := range count {
		var settings []setting
		conditional := g.chance(75) && part > 0 || g.chance(8)
		if conditional {
			settings = g.condition(count > 1)
		}
		settings = append(append(settings, g.profileSettings(conditional)...), g.values(isYAML)...)
		if isYAML {
			g.file.text += map[bool]string{true: pick(g, "---\n", "--- # next\n", "\n---\n\n")}[part > 0] + g.yaml(settings, "")
		} else {
			g.file.text += map[bool]string{true: g.divider()}[part > 0] + g.properties(settings)
		}
	}
	if g.chance(15) {
		g.file.text = strings.ReplaceAll(g.file.text, "\n", "\r\n")
	}
}

func (g *generator) divider() string {
	if g.chance(12) {
		g.file.refusable = true
		return pick(g, "#---\n# next\n", "# next\n#---\n", "  #---\n", "#---\n\n! next\n")
	}
	return pick(g, "#---\n", "#---\n", "\n#---\n\n", "!---\n", "#--- \n", "! next\n#---\n", "# next\n\n#---\n")
}

func (g *generator) condition(amongParts bool) []setting {
	a, b, c := pick(g, profiles...), pick(g, profiles...), pick(g, append(profiles, "default")...)
	value := pick[any](g, bare(a), bare(a), bare(c), "!"+a, a+" & "+b, a+" | "+c, a+" & !"+b, "("+a+" | "+b+") & !"+c, "!("+a+"|"+b+")",
		a+","+b, a+", !"+b, []string{a, c}, []string{"!" + a})
	activate := []string{"spring", "config", "activate"}
	switch {
	case g.chance(3) && amongParts:
		g.file.dated = true
		return []setting{{[]string{"spring", "profiles"}, bare(a)}}
	case g.chance(3):
		value = empty("")
	case g.chance(2):
		g.file.refusable, value = true, pick(g, a+" & "+b+" | "+c, a+" "+b, "${where}")
	case g.chance(8):
		platform := setting{append(slices.Clone(activate), pick(g, "on-cloud-platform", "onCloudPlatform")), bare(pick(g, "kubernetes", "none"))}
		return []setting{platform, {append(activate, "on-profile"), value}}[:pick(g, 1, 2)]
	}
	return []setting{{append(activate, pick(g, "on-profile", "on-profile", "on-profile", "onProfile", "on_profile", "ON-PROFILE")), value}}
}

// profileSettings are mostly where they belong: in a part without a condition, of a file without a profile.
func (g *generator) profileSettings(conditional bool) (settings []setting) {
	belongs := g.file.profile == "default" && !conditional
	members := func() any {
		return pick[any](g, bare("db"), "db,eu", []string{"eu", "db"}, []string{"db"}, bare("pre-prod"))
	}
	switch {
	case belongs && g.chance(35), g.chance(2):
		g.file.refusable = g.file.refusable || conditional
		settings = append(settings, setting{[]string{"spring", "profiles", "group", pick(g, "prod", "prod", "pre-prod", "db", "dev")}, members()})
	case belongs && g.chance(10), g.chance(1):
		g.file.refusable = g.file.refusable || !belongs
		g.file.dated = g.file.dated || !belongs
		settings = append(settings, setting{[]string{"spring", "profiles", pick(g, "include", "include", "active")}, members()})
	case g.chance(1):
		g.file.refusable = true
		settings = append(settings, setting{[]string{"spring", "config", "import"}, "optional:file:extra.yml"})
	}
	return settings
}

func (g *generator) text() string {
	g.serial++
	return fmt.Sprintf(pick(g, "v%d", "v%d", "two words %d", "北京%d", "a=b:c#%d", "jdbc:h2:mem:x?y=%d&z"), g.serial)
}

func (g *generator) textOrPlaceholder() any {
	if g.chance(30) {
		return pick(g, "${app.name:nobody}", "to ${app.db.user:${app.name:x}}!", "${missing:}", "${app.hosts[0]:none}", "${app.name}", "${missing}", `\${app.name}`)
	}
	return g.text()
}

func (g *generator) values(isYAML bool) (settings []setting) {
	add := func(percent int, value any, path ...string) {
		if g.chance(percent) {
			settings = append(settings, setting{append([]string{"app"}, path...), value})
		}
	}
	orEmpty := func(value any, empties ...empty) any {
		if g.chance(15) {
			return pick(g, empties...)
		}
		return value
	}
	add(50, g.text(), "name")
	add(45, pick(g, bare(fmt.Sprint(g.serial)), bare(fmt.Sprint(g.serial)), bare(map[bool]string{true: "30_000", false: "30000"}[isYAML])),
		pick(g, "max-size", "max-size", "maxSize", "max_size"))
	add(25, bare(pick(g, "true", "false")), "enabled")
	add(45, orEmpty(pick[any](g, []string{g.text()}, []string{g.text(), g.text(), g.text()}, g.text()+","+g.text()), "", "[]"), "hosts")
	add(25, orEmpty([]route{{g.text(), g.text()}, {g.text(), ""}}[:pick(g, 1, 2)], "", "[]"), "routes")
	if g.chance(15) {
		add(100, pick[empty](g, "", "", "{}", "~"), "db")
	} else {
		add(40, g.textOrPlaceholder(), "db", "url")
		add(30, g.text(), "db", "user")
		add(25, orEmpty(g.textOrPlaceholder(), "", "null", "~"), "db", "password")
	}
	add(20, g.text(), "limits", pick(g, "read", "a.example", "[b.example]", "pre-prod"))
	add(15, g.text(), "limits", "write")
	return settings
}

// yaml nests the settings that share a first level, and sometimes joins levels with dots.
func (g *generator) yaml(settings []setting, indent string) (text string) {
	for len(settings) > 0 {
		first := settings[0]
		shares := func(s setting) bool { return s.path[0] == first.path[0] && len(s.path) > 1 }
		if len(first.path) == 1 || g.chance(15) {
			text += indent + yamlKey(strings.ReplaceAll(strings.Join(first.path, "."), ".[", "[")) + ":" + g.yamlValue(first.value, indent) + "\n"
			settings = settings[1:]
			continue
		}
		var inner []setting
		for _, s := range settings {
			if shares(s) {
				inner = append(inner, setting{s.path[1:], s.value})
			}
		}
		text += indent + first.path[0] + ":\n" + g.yaml(inner, indent+"  ")
		settings = slices.DeleteFunc(slices.Clone(settings), shares)
	}
	return text
}

func yamlKey(key string) string {
	if strings.Contains(key, "[") {
		return "'" + key + "'"
	}
	return key
}

func (g *generator) yamlValue(value any, indent string) (text string) {
	switch value := value.(type) {
	case string:
		return " '" + value + "'"
	case []string:
		if g.chance(50) {
			return " ['" + strings.Join(value, "', '") + "']"
		}
		return "\n" + indent + "- '" + strings.Join(value, "'\n"+indent+"- '") + "'"
	case []route:
		for _, r := range value {
			text += "\n" + indent + "  - path: '" + r.path + "'\n" + indent + "    target: " + r.target
		}
		return text
	case empty:
		if value == "" && g.chance(50) {
			return "\n#" + indent + "  was: here"
		}
	}
	return fmt.Sprint(" ", value)
}

// propertyEscapes include the letters beyond ASCII, since the real server takes properties for Latin-1.
var propertyEscapes = strings.NewReplacer(`\`, `\\`, "北京", `\u5317\u4eac`)

func (g *generator) properties(settings []setting) (text string) {
	sign := pick(g, "=", "=", " = ", ": ")
	line := func(key string, value any) { text += key + sign + propertyEscapes.Replace(fmt.Sprint(value)) + "\n" }
	for _, s := range settings {
		key := strings.ReplaceAll(strings.Join(s.path, "."), ".[", "[")
		switch value := s.value.(type) {
		case empty:
			line(key, "")
		case []route:
			for i, r := range value {
				line(fmt.Sprintf("%s[%d].path", key, i), r.path)
				line(fmt.Sprintf("%s[%d].target", key, i), r.target)
			}
		case []string:
			if g.chance(20) {
				line(key+"[]", strings.Join(value, ", "))
				continue
			}
			for i, item := range value {
				line(fmt.Sprintf("%s[%d]", key, i), item)
			}
		default:
			line(key, value)
		}
	}
	return text
}

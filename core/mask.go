package core

import (
	"net/url"
	"regexp"
	"strings"
)

var (
	// plainURL matches a URL with well-formed hosts and ports, in which no password can pass for one of those.
	plainURL = regexp.MustCompile(`^[\w+]+://(.*@)?((\[[^\]]*\]|[\w.%-]+)(:\d+)?,?)+([/?]|$)`)
	// A password ends at the last @, even if that makes the URL invalid.
	userPassword      = regexp.MustCompile(`^[^:]*://[^:]*:(.*)@`)
	parameterPassword = regexp.MustCompile(`(?i)[?&][^=&]*pass(?:word|wd)[^=&]*=([^&]*)`)
)

// PasswordMask replaces the passwords of a database's URL in any text, whether escaped or not.
func PasswordMask(databaseURL string) *strings.Replacer {
	secrets := []string{databaseURL} // In a notation that is no URL, the password may be anywhere.
	if plainURL.MatchString(databaseURL) {
		secrets = nil
		matches := parameterPassword.FindAllStringSubmatch(databaseURL, -1)
		matches = append(matches, userPassword.FindAllStringSubmatch(databaseURL, 1)...)
		for _, found := range matches {
			inPath, _ := url.PathUnescape(found[1])
			inQuery, _ := url.QueryUnescape(found[1])
			secrets = append(secrets, found[1], inPath, inQuery)
		}
	}
	var replacements []string
	for _, secret := range secrets {
		if secret != "" {
			replacements = append(replacements, secret, "xxxxx")
		}
	}
	return strings.NewReplacer(replacements...)
}

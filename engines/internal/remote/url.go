package remote

import (
	"errors"
	"net/url"
	"regexp"
	"slices"
	"strings"

	"github.com/keelson-config/keelson/core"
)

// wellFormed is stricter than the drivers, which would take a password with a / or an @ in it
// for a host or a database, look that up, and quote it in their errors.
var wellFormed = func() *regexp.Regexp {
	const host = `(\[[0-9a-fA-F:.]+\]|[\w.-]+)(:\d{1,5})?`
	const parameter = `[^=&@#]+=[^&@#]*`
	return regexp.MustCompile(`^([a-z+]+)://([^@/?#\s]*@)?` + host + `(,` + host + `)*` +
		`/[^@/?#\s]+(\?` + parameter + `(&` + parameter + `)*)?$`)
}()

// checkURL never quotes the address.
func (d Database) checkURL(address string) error {
	form := d.Schemes[0] + "://USER:PASSWORD@HOST:PORT/DATABASE"
	if address == "" {
		return core.Errorf(core.ErrNoURL, "engine %s needs a database: set %s to %s", d.Name, urlSetting, form)
	}
	parts := wellFormed.FindStringSubmatch(address)
	if _, err := url.PathUnescape(address); err != nil || parts == nil || !slices.Contains(d.Schemes, parts[1]) {
		return core.Errorf(core.ErrInvalid,
			"the database's URL must have the form %s, optionally with ?NAME=VALUE&...; "+
				"in a name or password, write @ / ? # %% and a space as %%40 %%2F %%3F %%23 %%25 and %%20", form)
	}
	return nil
}

// ParseURL is for drivers that take one host. Its error quotes nothing.
func (t Target) ParseURL() (*url.URL, error) {
	address, err := url.Parse(t.URL)
	if err != nil || strings.Contains(address.Host, ",") {
		return nil, errors.New(
			"the URL must name one host, and have the punctuation of its password escaped, as %40 for @")
	}
	return address, nil
}

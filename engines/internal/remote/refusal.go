package remote

import "github.com/keelson-config/keelson/core"

// urlSetting is where an operator gives a database's URL.
const urlSetting = "KEELSON_DB_URL or config.raft.db.url"

// Refusal is a failure that waiting will not mend. Its text gives the cause, and what to do about it.
type Refusal string

// The refusals.
const (
	BadLogin   Refusal = "it does not accept the user and password; correct them in " + urlSetting
	NoDatabase Refusal = "the database or its schema does not exist; create it, or name another in " + urlSetting
	NoRight    Refusal = "the user lacks a right in that database; grant it, or name another user or database in " +
		urlSetting
	BadSetting Refusal = "it does not know a parameter of the URL; remove that from " + urlSetting
)

// BadURL is Connect's error for a URL that its driver does not accept.
func BadURL(cause error) error {
	return core.Errorf(core.ErrInvalid, "%v; correct %s", cause, urlSetting)
}

package clientcmd

import (
	"bytes"
	"encoding/json"
	"os"
	"path/filepath"

	"github.com/natefinch/atomic"
)

// logins is the file in which `keelson login` keeps tokens.
type logins struct {
	// Address is that of the last login.
	Address string `json:"address"`
	// Tokens are by node URL, so that a token is never shown to another cluster.
	Tokens map[string]string `json:"tokens"`
}

func loginsPath() (string, error) {
	dir, err := os.UserConfigDir()
	return filepath.Join(dir, "keelson", "logins.json"), err
}

// readLogins takes a file that cannot be read for none: the cure for both is to log in.
func readLogins() logins {
	var saved logins
	if path, err := loginsPath(); err == nil {
		data, _ := os.ReadFile(path)
		_ = json.Unmarshal(data, &saved)
	}
	if saved.Tokens == nil {
		saved.Tokens = map[string]string{}
	}
	return saved
}

func (l logins) tokenFor(nodes []string) string {
	for _, node := range nodes {
		if token := l.Tokens[node]; token != "" {
			return token
		}
	}
	return ""
}

// save gives a new file the mode 0600.
func (l logins) save() error {
	path, err := loginsPath()
	if err != nil {
		return err
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	data, err := json.Marshal(l)
	if err != nil {
		return err
	}
	return atomic.WriteFile(path, bytes.NewReader(data))
}

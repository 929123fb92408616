package servecmd

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/kballard/go-shellquote"
	"golang.org/x/term"

	"github.com/keelson-config/keelson/cmd/internal/node"
	"github.com/keelson-config/keelson/cmd/internal/settings"
	"github.com/keelson-config/keelson/sdk"
)

// commandLine quotes words for a shell. It writes paths with forward
// slashes, which Windows accepts too and which need no escaping.
func commandLine(words ...string) string {
	for i, word := range words {
		words[i] = filepath.ToSlash(word)
	}
	return shellquote.Join(words...)
}

// welcome tells the operator how to log in, after a node's first start or when it has generated a password.
func welcome(s *settings.Settings, ready node.Ready) {
	if !ready.First && ready.Password == "" {
		return
	}
	program := commandLine(os.Args[0])
	if strings.Contains(os.Args[0], "go-build") {
		program = "go run ./cmd/keelson"
	}
	login, password := []string{"login"}, "the password that the cluster was first given"
	url := "http://" + ready.Address
	if s.CertFile != "" {
		url = "https://" + ready.Address
		login = append(login, "--addr", url)
	} else if ready.Address != sdk.DefaultAddress {
		login = append(login, "--addr", ready.Address)
	}
	if s.Admin != "admin" {
		login = append(login, "--username", s.Admin)
	}
	if ready.Password != "" {
		login, password = append(login, "--password-file", ready.PasswordFile), "the password in "+ready.PasswordFile
		// Show the password only on a terminal. Any other output probably ends up in a log.
		if term.IsTerminal(int(os.Stderr.Fd())) {
			password = fmt.Sprintf("the password %s (saved in %s)", ready.Password, ready.PasswordFile)
		}
	}
	if s.LogJSON {
		newLogger(s).Info("log in as "+s.Admin, "command", program+" "+commandLine(login...))
		return
	}
	fmt.Fprintf(os.Stderr, `
Keelson is listening on %[1]s

Log in as %[2]s, with %[3]s.
Open that address in a browser for the console, or use the command line:
    %[4]s %[5]s

Then try:
    %[4]s set shop/prod.yaml db.host localhost
    %[4]s get shop/prod.yaml
    %[4]s watch shop/prod.yaml

`, url, s.Admin, password, program, commandLine(login...))
}

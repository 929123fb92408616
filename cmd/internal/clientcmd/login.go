package clientcmd

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"net"
	"os"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"github.com/keelson-config/keelson/core/format"
)

var errLoginFailed = errors.New("cannot log in")

func loginCommand() *cobra.Command {
	var username, passwordFile string
	command := newCommand("login", "Log in, and keep the token for later commands", 0, 0,
		func(s *session, _ []string) error {
			password, err := s.password("Password for "+username+": ", passwordFile)
			if err != nil {
				return err
			}
			granted, err := s.Login(s.ctx, username, password)
			if err != nil {
				return fmt.Errorf("%w as %s: %w", errLoginFailed, username, err)
			}
			if s.json {
				return s.printJSON(granted)
			}
			saved := readLogins()
			saved.Address = s.address
			for _, node := range s.clusterURLs() {
				saved.Tokens[node] = granted.Token
			}
			if err := saved.save(); err != nil {
				return fmt.Errorf("cannot keep the token: %w; use --json to print it, and set KEELSON_TOKEN", err)
			}
			s.say("logged in as %s until %s", username, granted.Expires.Local().Format(time.DateTime))
			return nil
		})
	command.Long = `Log in, and keep the token and the address for later commands.
With --json, print the token instead, for KEELSON_TOKEN.

The password comes from --password-file, KEELSON_PASSWORD, or else standard input.`
	command.Flags().StringVarP(&username, "username", "u", "admin", "user `name`")
	command.Flags().StringVar(&passwordFile, "password-file", "",
		"`file` that holds the password, or - for standard input")
	return command
}

// clusterURLs adds the other members to the nodes that the user named: a token is good on all.
func (s *session) clusterURLs() []string {
	urls := s.Nodes()
	scheme, _, _ := strings.Cut(urls[0], "://")
	cluster, _ := s.Cluster(s.ctx) // the named nodes are enough
	for _, node := range cluster.Nodes {
		// A remote node's loopback address would be some other server here.
		if !isLoopback(node.Address) || isLoopback(strings.TrimPrefix(urls[0], scheme+"://")) {
			urls = append(urls, scheme+"://"+node.Address)
		}
	}
	return urls
}

func isLoopback(address string) bool {
	host, _, _ := net.SplitHostPort(address)
	return host == "localhost" || net.ParseIP(host).IsLoopback()
}

// password reads the user's own password.
func (s *session) password(prompt, file string) (string, error) {
	if password := os.Getenv("KEELSON_PASSWORD"); file == "" && password != "" {
		return password, nil
	}
	return s.secret(prompt, file)
}

// secret reads one from a file or from standard input, but never from an argument, which others can see.
func (s *session) secret(prompt, file string) (string, error) {
	if terminal := int(os.Stdin.Fd()); file == "" && term.IsTerminal(terminal) {
		return s.promptHidden(terminal, prompt)
	}
	raw, err := s.readInput(cmp.Or(file, "-"))
	if err != nil {
		return "", err
	}
	password, err := format.Decode(raw, "")
	if password = strings.TrimRight(password, "\r\n"); err == nil && password == "" {
		err = errors.New("no password or secret was given; put it in a file, or on standard input")
	}
	return password, err
}

// promptHidden turns echo back on if it is interrupted.
func (s *session) promptHidden(terminal int, prompt string) (string, error) {
	before, err := term.GetState(terminal)
	if err != nil {
		return "", err
	}
	fmt.Fprint(s.stderr, prompt)
	defer fmt.Fprintln(s.stderr)
	typed, err := interruptible(s.ctx, func() ([]byte, error) { return term.ReadPassword(terminal) })
	return string(typed), errors.Join(err, term.Restore(terminal, before))
}

func logoutCommand() *cobra.Command {
	return newCommand("logout", "Forget the token that login kept", 0, 0, func(s *session, _ []string) error {
		saved := readLogins()
		token := saved.tokenFor(s.Nodes())
		maps.DeleteFunc(saved.Tokens, func(_, kept string) bool { return kept == token })
		if saved.Address == s.address {
			saved.Address = ""
		}
		return saved.save()
	})
}

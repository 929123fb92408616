package settings

import (
	"errors"
	"fmt"
	"net"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode"

	"github.com/dustin/go-humanize"

	"github.com/keelson-config/keelson/core/access"
)

func plain(text string) (string, error) { return text, nil }

func checked(check func(string) error) func(string) (string, error) {
	return func(text string) (string, error) { return text, check(text) }
}

// boolean accepts the same words as Spring.
func boolean(text string) (bool, error) {
	switch strings.ToLower(text) {
	case "true", "yes", "on", "1":
		return true, nil
	case "false", "no", "off", "0":
		return false, nil
	}
	return false, fmt.Errorf("%q is neither true nor false", text)
}

func integer(least, most int) func(string) (int, error) {
	return func(text string) (int, error) {
		number, err := strconv.Atoi(text)
		if err != nil || number < least || number > most {
			return 0, fmt.Errorf("%q is not a whole number from %d to %d", text, least, most)
		}
		return number, nil
	}
}

func size(least, most uint64) func(string) (int, error) {
	return func(text string) (int, error) {
		bytes, err := humanize.ParseBytes(text)
		// The library drops commas, which would read 1,5 MiB as 15.
		if err != nil || bytes < least || bytes > most || strings.Contains(text, ",") {
			return 0, fmt.Errorf("%q is not a size from %d bytes to %s, such as 65536 or 64KiB",
				text, least, humanize.IBytes(most))
		}
		return int(bytes), nil
	}
}

// duration parses a time such as 30s. If unit is not 0, it also accepts a bare number of that unit.
func duration(unit, least time.Duration) func(string) (time.Duration, error) {
	return func(text string) (time.Duration, error) {
		parsed, err := time.ParseDuration(text)
		if number, bare := strconv.ParseInt(text, 10, 32); bare == nil && unit != 0 {
			parsed, err = time.Duration(number)*unit, nil
		}
		if err != nil || parsed < least {
			return 0, fmt.Errorf("%q is not a time of at least %v, such as 30s", text, least)
		}
		return parsed, nil
	}
}

func oneOf[T ~string](choices ...T) func(string) (T, error) {
	return func(text string) (T, error) {
		chosen := T(strings.ToLower(text))
		if !slices.Contains(choices, chosen) {
			return "", fmt.Errorf("%q is not one of %v", text, choices)
		}
		return chosen, nil
	}
}

func listenAddress(text string) (string, error) {
	host, port, err := net.SplitHostPort(text)
	if _, badPort := integer(0, 65535)(port); err != nil || badPort != nil || strings.ContainsAny(host, "/ ") {
		return "", fmt.Errorf("%q is not host:port", text)
	}
	return text, nil
}

func dialAddress(text string) (string, error) {
	if _, err := listenAddress(text); err != nil {
		return "", err
	}
	if host, port, _ := net.SplitHostPort(text); host == "" || net.ParseIP(host).IsUnspecified() || port == "0" {
		return "", fmt.Errorf("%q is not an address that others can connect to", text)
	}
	return text, nil
}

func items(text string) []string {
	return strings.FieldsFunc(text, func(r rune) bool { return r == ',' || unicode.IsSpace(r) })
}

func addressSet(text string) (access.Addresses, error) { return access.ParseAddresses(items(text)) }

// origins parses CORS origins. It drops a trailing slash, which would never match a browser's Origin header.
func origins(text string) (list []string, err error) {
	for _, item := range items(text) {
		origin := strings.TrimSuffix(item, "/")
		if _, host, _ := strings.Cut(origin, "://"); origin != "*" && (host == "" || strings.Contains(host, "/")) {
			return nil, fmt.Errorf(
				"%q is not an origin, such as https://app.example.com, https://*.example.com or *", item)
		}
		list = append(list, origin)
	}
	return list, nil
}

func addresses(text string) ([]string, error) {
	var list []string
	for _, item := range items(text) {
		if _, err := dialAddress(item); err != nil {
			return nil, err
		}
		if slices.Contains(list, item) {
			return nil, errors.New(item + " is listed twice")
		}
		list = append(list, item)
	}
	return list, nil
}

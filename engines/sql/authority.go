package sql

import (
	"crypto/x509"
	"fmt"
	"os"
)

// AuthorityParameter is the URL's parameter that names a private CA, where the driver has none of its own.
const AuthorityParameter = "ssl-ca"

// ReadAuthorities returns the certificates in a PEM file.
func ReadAuthorities(path string) (*x509.CertPool, error) {
	text, err := os.ReadFile(path)
	if err != nil {
		return nil, fmt.Errorf("%s cannot be read: %w", AuthorityParameter, err)
	}
	authorities := x509.NewCertPool()
	if !authorities.AppendCertsFromPEM(text) {
		return nil, fmt.Errorf("%s must name a file of certificates in PEM, and %s has none", AuthorityParameter, path)
	}
	return authorities, nil
}

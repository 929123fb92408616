package mysql

import (
	"crypto/tls"
	"crypto/x509"
	"errors"
	"net/url"
	"strings"

	"github.com/keelson-config/keelson/engines/sql"
)

// takeTLS replaces the parameters of MySQL's own clients, ssl-mode and ssl-ca, with the driver's
// parameter tls. If that parameter cannot express them, it returns a TLS configuration that does.
func takeTLS(parameters url.Values) (*tls.Config, error) {
	mode, authorityFile := strings.ToUpper(parameters.Get("ssl-mode")), parameters.Get(sql.AuthorityParameter)
	private := parameters.Has(sql.AuthorityParameter)
	parameters.Del("ssl-mode")
	parameters.Del(sql.AuthorityParameter)

	switch given := parameters.Get("tls"); {
	case given != "" && mode != "":
		return nil, errors.New("the URL has both tls and ssl-mode, and needs only one")
	case given != "" && !private:
		return nil, nil
	case given != "" && given != "true":
		return nil, errUncheckedAuthority
	case mode == "" && private:
		mode = verifyIdentity
	case mode == "":
		mode = "PREFERRED"
	}
	setting, known := tlsSettings[mode]
	if !known {
		return nil, errors.New("ssl-mode is DISABLED, PREFERRED, REQUIRED, VERIFY_CA or VERIFY_IDENTITY")
	}
	parameters.Set("tls", setting)
	switch {
	case !private && mode == verifyCA:
		return nil, errors.New("ssl-mode=VERIFY_CA needs ssl-ca, since a public authority will sign for anyone")
	case !private:
		return nil, nil
	case mode != verifyCA && mode != verifyIdentity:
		return nil, errUncheckedAuthority
	}
	authorities, err := sql.ReadAuthorities(authorityFile)
	if err != nil {
		return nil, err
	}
	if mode == verifyCA {
		return anyHostSignedBy(authorities), nil
	}
	return &tls.Config{RootCAs: authorities}, nil
}

const verifyCA, verifyIdentity = "VERIFY_CA", "VERIFY_IDENTITY"

// tlsSettings gives the driver's tls for each ssl-mode.
var tlsSettings = map[string]string{
	"DISABLED": "false", "PREFERRED": "preferred", "REQUIRED": "skip-verify", verifyCA: "true", verifyIdentity: "true",
}

var errUncheckedAuthority = errors.New(
	"ssl-ca would be ignored, because the URL's tls or ssl-mode checks no certificate")

// anyHostSignedBy is for the certificate that a MySQL server makes for itself, which names no host.
func anyHostSignedBy(authorities *x509.CertPool) *tls.Config {
	return &tls.Config{
		InsecureSkipVerify: true, // VerifyConnection takes the place of the usual check
		VerifyConnection: func(state tls.ConnectionState) error {
			intermediates := x509.NewCertPool()
			for _, certificate := range state.PeerCertificates[1:] {
				intermediates.AddCert(certificate)
			}
			_, err := state.PeerCertificates[0].Verify(x509.VerifyOptions{
				Roots: authorities, Intermediates: intermediates,
			})
			return err
		},
	}
}

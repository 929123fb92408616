package dbserver

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"errors"
	"net"
	"os"
	"path/filepath"
	"testing"
	"time"
)

// Certificates are the PEM files of a private CA, and of a server at 127.0.0.1 that it has signed for.
type Certificates struct {
	Authority string
	// Server holds the key too.
	Server string
}

// NewCertificates makes a new authority, and writes its files into a folder.
func NewCertificates(t testing.TB, dir string) Certificates {
	t.Helper()
	authorityKey, authorityErr := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	serverKey, serverErr := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	if err := errors.Join(authorityErr, serverErr); err != nil {
		t.Fatal(err)
	}
	from, until := time.Now().Add(-time.Hour), time.Now().Add(24*time.Hour)
	authority := &x509.Certificate{
		Subject: pkix.Name{CommonName: "authority " + rand.Text()}, NotBefore: from, NotAfter: until,
		IsCA: true, BasicConstraintsValid: true, KeyUsage: x509.KeyUsageCertSign,
	}
	server := &x509.Certificate{
		Subject: pkix.Name{CommonName: "database"}, NotBefore: from,
		NotAfter: until, IPAddresses: []net.IP{net.IPv4(127, 0, 0, 1)},
	}
	encode := func(der []byte, err error) func(kind string) []byte {
		if err != nil {
			t.Fatal(err)
		}
		return func(kind string) []byte { return pem.EncodeToMemory(&pem.Block{Type: kind, Bytes: der}) }
	}
	sign := func(subject *x509.Certificate, key *ecdsa.PrivateKey) []byte {
		return encode(x509.CreateCertificate(rand.Reader, subject,
			authority, key.Public(), authorityKey))("CERTIFICATE")
	}
	files := Certificates{Authority: filepath.Join(dir, "authority.pem"), Server: filepath.Join(dir, "server.pem")}
	keyText := encode(x509.MarshalPKCS8PrivateKey(serverKey))("PRIVATE KEY")
	if err := errors.Join(
		os.WriteFile(files.Authority, sign(authority, authorityKey), 0o600),
		os.WriteFile(files.Server, append(sign(server, serverKey), keyText...), 0o600),
	); err != nil {
		t.Fatal(err)
	}
	return files
}

// OfferTLS restarts the server with a certificate from a new private CA, and returns the file of that CA.
func (s *Server) OfferTLS(t testing.TB) string {
	t.Helper()
	files := NewCertificates(t, s.dir)
	var err error
	if s.account != nil {
		err = os.Chown(files.Server, int(s.account.Uid), int(s.account.Gid))
	}
	s.moreArguments = s.tlsArguments(files)
	if err = errors.Join(err, s.Stop(), s.Start()); err != nil {
		t.Fatal(err)
	}
	return files.Authority
}

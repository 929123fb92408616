package mesh

import (
	"crypto/ed25519"
	"crypto/hkdf"
	"crypto/rand"
	"crypto/sha256"
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"math/big"
	"time"
)

// serverName is in every node's certificate. The certificate only proves that the node has the cluster secret; the
// handshake says which node it is.
const serverName = "node.keelson.invalid"

// tlsConfig configures both ends of mutual TLS 1.3. Every node derives the same CA from the secret.
func tlsConfig(secret []byte) (*tls.Config, error) {
	seed, err := hkdf.Key(sha256.New, secret, nil, "keelson cluster CA", ed25519.SeedSize)
	if err != nil {
		return nil, err
	}
	caKey := ed25519.NewKeyFromSeed(seed)
	caTemplate := template("Keelson cluster CA")
	caTemplate.IsCA, caTemplate.BasicConstraintsValid, caTemplate.KeyUsage = true, true, x509.KeyUsageCertSign
	ca, err := sign(caTemplate, caTemplate, caKey, caKey)
	if err != nil {
		return nil, err
	}

	_, nodeKey, err := ed25519.GenerateKey(rand.Reader)
	if err != nil {
		return nil, err
	}
	nodeTemplate := template("Keelson node")
	nodeTemplate.DNSNames = []string{serverName}
	nodeTemplate.ExtKeyUsage = []x509.ExtKeyUsage{x509.ExtKeyUsageServerAuth, x509.ExtKeyUsageClientAuth}
	node, err := sign(nodeTemplate, ca, nodeKey, caKey)
	if err != nil {
		return nil, err
	}

	trusted := x509.NewCertPool()
	trusted.AddCert(ca)
	return &tls.Config{
		MinVersion:                  tls.VersionTLS13,
		Certificates:                []tls.Certificate{{Certificate: [][]byte{node.Raw}, PrivateKey: nodeKey}},
		RootCAs:                     trusted,
		ServerName:                  serverName,
		ClientCAs:                   trusted,
		ClientAuth:                  tls.RequireAndVerifyClientCert,
		SessionTicketsDisabled:      true,
		DynamicRecordSizingDisabled: true,
	}, nil
}

// template returns a certificate that never expires, so that a wrong clock cannot split a cluster.
func template(name string) *x509.Certificate {
	return &x509.Certificate{
		SerialNumber: big.NewInt(1),
		Subject:      pkix.Name{CommonName: name},
		NotBefore:    time.Unix(0, 0),
		NotAfter:     time.Date(9999, 12, 31, 0, 0, 0, 0, time.UTC),
	}
}

func sign(subject, issuer *x509.Certificate, subjectKey, issuerKey ed25519.PrivateKey) (*x509.Certificate, error) {
	der, err := x509.CreateCertificate(rand.Reader, subject, issuer, subjectKey.Public(), issuerKey)
	if err != nil {
		return nil, err
	}
	return x509.ParseCertificate(der)
}

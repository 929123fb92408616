package transport

import (
	"crypto/tls"
	"fmt"
	"log/slog"
	"sync"
	"time"
)

// recheckCertificate is how stale a certificate may be after its files were replaced.
const recheckCertificate = time.Second

// LoadTLS returns a configuration that serves a PEM certificate, and follows its files as they are renewed.
func LoadTLS(certFile, keyFile string, logger *slog.Logger) (*tls.Config, error) {
	current, err := tls.LoadX509KeyPair(certFile, keyFile)
	if err != nil {
		return nil, fmt.Errorf("cannot use the certificate %s with the key %s: %w", certFile, keyFile, err)
	}
	var mu sync.Mutex
	served, checked, failing := &current, time.Now(), false
	return &tls.Config{GetCertificate: func(*tls.ClientHelloInfo) (*tls.Certificate, error) {
		mu.Lock()
		defer mu.Unlock()
		if time.Since(checked) > recheckCertificate {
			renewed, err := tls.LoadX509KeyPair(certFile, keyFile)
			if err == nil {
				served = &renewed
			} else if !failing {
				logger.Warn("keeping the last good certificate", "file", certFile, "error", err)
			}
			checked, failing = time.Now(), err != nil
		}
		return served, nil
	}}, nil
}

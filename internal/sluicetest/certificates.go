package sluicetest

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"net"
	"os"
	"path/filepath"
	"testing"
	"time"
)

// Files are the paths of a fresh authority's PEM files. Cert is for localhost and
// 127.0.0.1, and ClientCert has the common name "client".
type Files struct {
	CA, Cert, Key, ClientCert, ClientKey string
}

// Certificates makes an authority, and certificates for a server and a client.
func Certificates(t testing.TB) Files {
	t.Helper()
	dir := t.TempDir()
	var authority *x509.Certificate
	var authorityKey *ecdsa.PrivateKey
	issue := func(name string, template *x509.Certificate) (certPath, keyPath string) {
		key := must(ecdsa.GenerateKey(elliptic.P256(), rand.Reader))
		template.Subject = pkix.Name{CommonName: name}
		template.NotBefore, template.NotAfter = time.Now().Add(-time.Hour), time.Now().Add(24*time.Hour)
		if authority == nil {
			authority, authorityKey = template, key
		}
		write := func(file, kind string, der []byte) string {
			path := filepath.Join(dir, file)
			if err := os.WriteFile(path, pem.EncodeToMemory(&pem.Block{Type: kind, Bytes: der}), 0o600); err != nil {
				t.Fatal(err)
			}
			return path
		}
		return write(name+".pem", "CERTIFICATE", must(x509.CreateCertificate(rand.Reader, template, authority, &key.PublicKey, authorityKey))),
			write(name+".key", "PRIVATE KEY", must(x509.MarshalPKCS8PrivateKey(key)))
	}
	var f Files
	f.CA, _ = issue("authority", &x509.Certificate{IsCA: true, BasicConstraintsValid: true, KeyUsage: x509.KeyUsageCertSign})
	f.Cert, f.Key = issue("server", &x509.Certificate{
		DNSNames: []string{"localhost"}, IPAddresses: []net.IP{net.IPv4(127, 0, 0, 1)}, ExtKeyUsage: []x509.ExtKeyUsage{x509.ExtKeyUsageServerAuth},
	})
	f.ClientCert, f.ClientKey = issue("client", &x509.Certificate{ExtKeyUsage: []x509.ExtKeyUsage{x509.ExtKeyUsageClientAuth}})
	return f
}

// Flags returns the flags with which a server uses its certificate.
func (f Files) Flags() []string { return []string{"--tls-cert", f.Cert, "--tls-key", f.Key} }

// Config returns a client's configuration that trusts the authority.
func (f Files) Config() *tls.Config {
	config := &tls.Config{RootCAs: x509.NewCertPool()}
	config.RootCAs.AppendCertsFromPEM(must(os.ReadFile(f.CA)))
	return config
}

// MutualConfig is Config with the client's certificate.
func (f Files) MutualConfig() *tls.Config {
	config := f.Config()
	config.Certificates = []tls.Certificate{must(tls.LoadX509KeyPair(f.ClientCert, f.ClientKey))}
	return config
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

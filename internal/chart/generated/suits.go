package generated

import (
	"crypto/aes"
	"crypto/tls"
	"crypto/x509"
	"encoding/base64"
	"encoding/pem"
	"fmt"
	"net"
	"slices"
	"strconv"
	"strings"
	"time"

	"golang.org/x/crypto/bcrypt"
)

// suits reports whether a call could have returned an offer. A password suits any length, since a new one would lock its users out.
func (o Offer) suits(function string, args []any, keepExpiring bool) bool {
	switch function {
	case "randInt":
		number, err := strconv.Atoi(o.Text)
		return err == nil && args[0].(int) <= number && number < args[1].(int)
	case "bcrypt", "htpasswd":
		return o.Orphan || bcrypt.CompareHashAndPassword([]byte(o.Text), []byte(args[len(args)-1].(string))) == nil
	case "encryptAES":
		data, err := base64.StdEncoding.DecodeString(o.Text)
		return o.Orphan || err == nil && len(data) > aes.BlockSize && encrypt(args[0].(string), args[1].(string), data[:aes.BlockSize]) == o.Text
	case "genPrivateKey":
		return keySuits(o.Text, args[0].(string))
	}
	if !strings.HasPrefix(function, "gen") || o.Text == "" || o.Unused {
		return true
	}
	certificate := parseCertificate(o.Text)
	return certificate != nil && (keepExpiring || !expiresSoon(certificate)) && o.certifies(certificate, requestOf(function, args))
}

// keySuits tells a key's algorithm from the name that sprig gives its block.
func keySuits(key, algorithm string) bool {
	names := map[string]string{"": "RSA ", "rsa": "RSA ", "dsa": "DSA ", "ecdsa": "EC "}
	return strings.HasPrefix(key, "-----BEGIN "+names[algorithm]+"PRIVATE KEY") || strings.HasPrefix(key, "-----BEGIN PRIVATE KEY")
}

// request is what a chart asks of a certificate.
type request struct {
	name       string
	ips, hosts []string
	days       int
	// authority and key are empty unless the chart gives them.
	authority, key string
}

func requestOf(function string, args []any) request {
	r := request{name: args[0].(string)}
	if strings.HasSuffix(function, "WithKey") {
		r.key = args[len(args)-1].(string)
	}
	if strings.HasPrefix(function, "genCA") {
		r.days = args[1].(int)
		return r
	}
	for _, ip := range args[1].([]any) {
		r.ips = append(r.ips, net.ParseIP(fmt.Sprint(ip)).String())
	}
	for _, host := range args[2].([]any) {
		r.hosts = append(r.hosts, fmt.Sprint(host))
	}
	r.days = args[3].(int)
	if strings.HasPrefix(function, "genSignedCert") {
		r.authority, _ = textOf(args[4])
	}
	return r
}

func (o Offer) certifies(c *x509.Certificate, r request) bool {
	var ips []string
	for _, ip := range c.IPAddresses {
		ips = append(ips, ip.String())
	}
	// Sprig's own count of days overflows in the same way.
	life := time.Duration(r.days) * 24 * time.Hour
	switch {
	case c.Subject.CommonName != r.name || !sameSet(ips, r.ips) || !sameSet(c.DNSNames, r.hosts):
		return false
	case (c.NotAfter.Sub(c.NotBefore) - life).Abs() > time.Hour:
		return false
	case !pairs(o.Text, o.Key):
		return false
	case o.Orphan:
		return true
	}
	return pairs(o.Text, r.key) && (r.authority == "" || signed(c, parseCertificate(r.authority)))
}

func sameSet(a, b []string) bool {
	return slices.Equal(slices.Sorted(slices.Values(a)), slices.Sorted(slices.Values(b)))
}

// pairs reports whether a key, if there is one, is a certificate's.
func pairs(certificate, key string) bool {
	_, err := tls.X509KeyPair([]byte(certificate), []byte(key))
	return key == "" || err == nil
}

func signed(c, authority *x509.Certificate) bool {
	return authority != nil && slices.Equal(c.RawIssuer, authority.RawSubject) &&
		authority.CheckSignature(c.SignatureAlgorithm, c.RawTBSCertificate, c.Signature) == nil
}

func parseCertificate(text string) *x509.Certificate {
	block, _ := pem.Decode([]byte(text))
	if block == nil {
		return nil
	}
	certificate, _ := x509.ParseCertificate(block.Bytes)
	return certificate
}

// expiresSoon reports whether a certificate is in the last third of its life.
func expiresSoon(c *x509.Certificate) bool {
	return time.Until(c.NotAfter) < max(0, c.NotAfter.Sub(c.NotBefore)/3)
}

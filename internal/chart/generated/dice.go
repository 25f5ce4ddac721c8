package generated

import (
	"bytes"
	"crypto/aes"
	"crypto/cipher"
	"crypto/ed25519"
	"crypto/sha256"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/base64"
	"encoding/pem"
	"fmt"
	"math/big"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"time"
)

const (
	lowers  = "abcdefghijklmnopqrstuvwxyz"
	uppers  = "ABCDEFGHIJKLMNOPQRSTUVWXYZ"
	digits  = "0123456789"
	symbols = " !\"#$%&'()*+,-./:;<=>?@[\\]^_`{|}~"
)

// dice make the value of one call. ChaCha8 is fit for passwords, and a seed lets several renders draw the same ones.
type dice struct {
	*rand.Rand
	shift       int
	placeholder bool
}

func newDice(s Settings, label string) dice {
	d := dice{Rand: rand.New(rand.NewChaCha8(sha256.Sum256([]byte(s.Seed + "\n" + label)))), placeholder: s.Seed == ""}
	if s.Shifted {
		d.shift = 1
	}
	return d
}

// draw returns a string or a number as sprig's function would. It leaves all else, and wrong arguments, to that.
func (d dice) draw(function string, args []any) (text string, ok bool) {
	count := 0
	if len(args) > 0 {
		count, _ = args[0].(int)
	}
	switch function {
	case "randAlphaNum":
		return d.text(count, lowers, uppers, digits), true
	case "randAlpha":
		return d.text(count, lowers, uppers), true
	case "randAscii":
		return d.text(count, lowers, uppers, digits, symbols), true
	case "randNumeric":
		return d.text(count, digits), true
	case "randBytes":
		return base64.StdEncoding.EncodeToString(d.bytes(max(0, count))), count >= 0
	case "uuidv4":
		hex := d.text(30, "abcdef", digits)
		return fmt.Sprintf("%s-%s-4%s-%c%s-%s", hex[:8], hex[8:12], hex[12:15], "89ab"[d.IntN(4)], hex[15:18], hex[18:]), true
	case "randInt":
		span := args[1].(int) - count
		if span <= 0 {
			return "", false
		}
		return strconv.Itoa(count + (d.IntN(span)+d.shift)%span), true
	case "encryptAES":
		return encrypt(args[0].(string), args[1].(string), d.bytes(aes.BlockSize)), args[1] != ""
	case "shuffle":
		letters := []rune(args[0].(string))
		d.Shuffle(len(letters), func(i, j int) { letters[i], letters[j] = letters[j], letters[i] })
		cut := min(d.shift, len(letters))
		return string(slices.Concat(letters[cut:], letters[:cut])), true
	}
	return "", false
}

// text draws from classes of characters. A shift keeps each in its class, so that a chart's tests of it end the same way.
func (d dice) text(count int, classes ...string) string {
	all := strings.Join(classes, "")
	text := make([]byte, max(0, count))
	for i := range text {
		from := all
		if d.placeholder {
			from = harmless(classes[i%len(classes)])
		}
		text[i] = from[d.IntN(len(from))]
		for _, class := range classes {
			if at := strings.IndexByte(class, text[i]); at >= 0 && class != symbols {
				text[i] = class[(at+d.shift)%len(class)]
				break
			}
		}
	}
	return string(text)
}

// harmless leaves out what could make YAML read a placeholder as a truth value, an octal or a float, or not at all.
// A placeholder also has each class in turn, which passes any rule for passwords.
func harmless(class string) string {
	if class == symbols {
		return "+-/="
	}
	return strings.NewReplacer("0", "", "e", "", "n", "", "o", "", "y", "").Replace(class)
}

func (d dice) bytes(count int) []byte {
	data := make([]byte, count)
	for i := range data {
		data[i] = byte(d.UintN(256))
		if d.shift != 0 {
			data[i] = ^data[i]
		}
	}
	return data
}

// encrypt gives what sprig's decryptAES reads: the vector, and then the padded text in CBC mode.
func encrypt(password, text string, vector []byte) string {
	key := make([]byte, 32)
	copy(key, password)
	// The key has a valid size.
	block, _ := aes.NewCipher(key)
	padding := aes.BlockSize - len(text)%aes.BlockSize
	data := slices.Concat(vector, []byte(text), bytes.Repeat([]byte{byte(padding)}, padding))
	cipher.NewCBCEncrypter(block, data[:aes.BlockSize]).CryptBlocks(data[aes.BlockSize:], data[aes.BlockSize:])
	return base64.StdEncoding.EncodeToString(data)
}

// costly reports whether a call takes too long for a render that never reaches a cluster.
func costly(function string, args []any) bool {
	if function == "htpasswd" {
		return !strings.Contains(args[0].(string), ":")
	}
	if strings.HasPrefix(function, "genSignedCert") {
		// An authority without its key is left to fail.
		_, key := textOf(args[4])
		return key != ""
	}
	return function == "bcrypt" || strings.HasPrefix(function, "gen")
}

// imitate returns a well-formed hash, key or certificate.
func (d dice) imitate(function string) (text, key string) {
	if function == "bcrypt" || function == "htpasswd" {
		return "$2a$10$" + d.text(53, lowers, uppers, digits), ""
	}
	// Ed25519 keys are quick to make, and their signatures need no randomness.
	private := ed25519.NewKeyFromSeed(d.bytes(ed25519.SeedSize))
	template := &x509.Certificate{
		SerialNumber: big.NewInt(1), Subject: pkix.Name{CommonName: "placeholder"}, IsCA: true, BasicConstraintsValid: true,
		NotBefore: time.Unix(0, 0), NotAfter: time.Unix(1, 0),
	}
	// Neither can fail for a valid key and template.
	certificate, _ := x509.CreateCertificate(nil, template, template, private.Public(), private)
	encoded, _ := x509.MarshalPKCS8PrivateKey(private)
	key = string(pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: encoded}))
	if function == "genPrivateKey" {
		return key, ""
	}
	return string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: certificate})), key
}

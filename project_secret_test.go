package main

import (
	"go/build"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

// madeUpKey builds a key at run time, so that no scanner finds one in this file.
func madeUpKey(prefix string, length int) string {
	const alphabet = "0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz"
	random := rand.New(rand.NewPCG(uint64(len(prefix)), uint64(length)))
	key := []byte(prefix)
	for range length {
		key = append(key, alphabet[random.IntN(len(alphabet))])
	}
	return string(key)
}

func madeUpPrivateKey(lineEnd string) string {
	const label = "RSA PRIVATE" + " KEY-----"
	return strings.Join([]string{"-----BEGIN " + label, madeUpKey("", 64), madeUpKey("", 63) + "+", "AB==",
		"-----END " + label}, lineEnd)
}

func TestCertainCredentials(t *testing.T) {
	word, short, key := "hunter"+"22", "k7Rw2"+"xQp9z", madeUpKey("", 32)
	cutShort, _, _ := strings.Cut(madeUpPrivateKey("\n"), "\nAB==")
	for _, c := range []struct{ around, value string }{
		{around: "use @.", value: madeUpKey("ghp"+"_", 36)},
		{around: "密钥是@，谢谢", value: madeUpKey("sk-"+"ant-api03-", 90)},
		{around: "id = '@'", value: strings.ToUpper(madeUpKey("AK"+"IA", 16))},
		{around: "(@)", value: madeUpKey("ey"+"J", 30) + "." + madeUpKey("", 40) + "." + madeUpKey("", 43)},
		{around: "https://@:x@example.com", value: madeUpKey("glpat"+"-", 20)},
		{around: "before\n@\nafter", value: madeUpPrivateKey("\n")},
		{around: `{"pem": "@\n"}`, value: madeUpPrivateKey(`\n`)},
		{around: "@\nand so on", value: cutShort},
		{around: "postgres://app:@@db:5432/shop", value: word},
		{around: "redis://:@@cache", value: "p%40ss!word"},
		{around: "https://example.com/v1?api_key=@&page=2", value: "abcdef"},
		{around: "https://example.com/v1?page=2&token=@", value: word},
		{around: "https://example.com/v1?key=@", value: key},
		{around: `{"api_key":"@"}`, value: "swordfish"},
		{around: `"{\"clientSecret\": \"@\"}"`, value: word},
		{around: "export DB_PASSWORD=@", value: "swordfish"},
		{around: "Set DB_PASS=@, then run it.", value: "c0rrect.horse!"},
		{around: "DB_PASSWORD=@", value: "p4ss(w0rd);x"},
		{around: "mysql --password=@ shop", value: "swordfish"},
		{around: "password: @", value: word},
		{around: "password: @", value: "password" + "123"},
		{around: "密码 password：@", value: word},
		{around: `config["password"] = '@'`, value: word},
		{around: `const apiKey: string = "@";`, value: key},
		{around: `'secret' => "@",`, value: word},
		{around: `<password>@</password>`, value: word},
		{around: `token := "@"`, value: key},
		{around: `STRIPE_KEY = "@"`, value: key},
		{around: `DB_PASSWORD_PROD = "@"`, value: short},
		{around: `SECRET_KEY = b"@"`, value: short},
		{around: `DB_PASSWORD = "@"`, value: "$" + short},
		{around: `var password string = "@"`, value: short},
		{around: `define('DB_PASSWORD', '@');`, value: word},
		{around: `ENV DB_PASSWORD @`, value: short},
		{around: `os.getenv("DB_PASSWORD", "@")`, value: short},
		{around: "- name: DB_PASSWORD\n  value: @", value: short},
		{around: `token = "@";`, value: madeUpKey("", 900)},
		{around: "The password is @.", value: short},
		{around: "Authorization: Bearer @", value: key},
		{around: "https://hooks.slack.com/services/@", value: "T0123ABCD/B0123ABCD/" + madeUpKey("", 24)},
	} {
		text := strings.Replace(c.around, "@", c.value, 1)
		if got := findCredentials(text); !slices.Equal(got, []string{c.value}) {
			t.Errorf("%q: found %q", text, got)
		}
	}
}

func TestWhatIsNoCredential(t *testing.T) {
	for _, text := range []string{
		"argon2id", "HMAC-SHA256", "golang.org/x/oauth2", "ChaCha20Poly1305", "S3StorageServiceImpl.java", "sk-learn",
		"请使用Python3开发后端",
		"http://localhost:4873/@acme/ui", "git@github.com:acme/ui.git", "ssh://git@host:22/a",
		"https://example.com:8080?by=a@b.c",
		"sk-learn-compatible-estimators", "npm_config_update_notifier_interval_seconds",
		"hf_hub_download_with_retries_and_backoff",
		"token = lexer.next()", "password: string", "password: Option<String>", "password = request.form.password2",
		"connect(password=password)",
		"connect(password=db_pass, api_key=self.key)", `token = "identifier"`, "token: uint32", `if password == "" {`,
		"Password::new(x)",
		"password: argon2id", `password: "required"`, `"password": "Enter your password"`, `PASSWORD = "db_password"`,
		"max_tokens=4096",
		"DB_PASSWORD=$VAR", "DB_PASSWORD=${VAR:-x}", "DB_PASSWORD=$(cat file)", "?api_key=<key>",
		"API_KEY=your-key-here", "API_KEY=...", "API_KEY=",
		`API_KEY=os.environ["KEY"]`, "API_KEY=process.env.KEY", `api_key: "{{ vault }}"`, "SECRET=/run/secrets/db",
		"password: ${{ secrets.DB1 }}",
		"postgres://user:password@host", "postgres://app:${PW}@db", "postgres://postgres:postgres@db",
		"https://%s:%s@host", "ghp_" + strings.Repeat("x", 36),
		`strings.HasPrefix(s, "-----BEGIN RSA PRIVATE` + ` KEY-----")`, "Bearer authentication",
		`key = "user_profile_cache_v2"`, "--password=PASSWORD",
		"commit 3f786850e387550fdab836ed7e6dc881de23001b", "Password: 12-character minimum", "secret: 256-bit",
		"Fix the password bug from 3f786850e387", "Sign the secret with secp256k1", "PASSWORD_RESET_TIMEOUT=3600",
		"The fields are `password`, `email` and `name`.", "Check the password in `auth/login_v2.go`", "Password: hashed",
		`Add a password field labelled "Login"`, "--password must be optional",
		"Cover the password with TestResetKeyIsSentToTheUserV2",
	} {
		if got := findCredentials(text); got != nil {
			t.Errorf("%q: found %q", text, got)
		}
	}
}

// TestWaysToGiveASecretItsValue holds the figures of docs/map.md.
func TestWaysToGiveASecretItsValue(t *testing.T) {
	data, err := os.ReadFile("testdata/secrets.txt")
	must(t, err)
	ways := strings.Split(string(data), "\n-- ")[1:]
	for value, least := range map[string]int{"k7Rw2" + "xQp9z": 60, "hunter" + "22": 57, "swordfish": 41} {
		var shown []string
		for _, way := range ways {
			_, code, _ := strings.Cut(way, "\n")
			if strings.Contains(withoutCredentialLines(strings.ReplaceAll(code, "VALUE", value)), value) {
				shown = append(shown, way)
			}
		}
		if len(ways)-len(shown) < least {
			t.Errorf("%s is shown in:\n%s", value, strings.Join(shown, "\n"))
		}
	}
}

func TestAPlainWordIsRedactedOnlyAsTheSecret(t *testing.T) {
	said := `Use secret="client" and DB_PASSWORD=hunter` + `22 in the client.`
	wantEqual(t, redacted(said+" Try hunter"+"22.", findCredentials(said)),
		`Use secret="REDACTED" and DB_PASSWORD=REDACTED in the client. Try REDACTED.`)
}

func TestCodeAboutSecretsIsShown(t *testing.T) {
	const code = `func checkPassword(user *User, password string) error {
	self.password = password
	password = os.environ["DB_PASSWORD"]
	token = lexer.next()
	if len(password) < minLength {
		return errors.New("the password is too short")
	}
	secret: str
	key := sha256.Sum256([]byte(password))
`
	wantEqual(t, withoutCredentialLines(code), code)
}

// TestGoSourceNamesAreNoCredentials takes names that nobody chose for this test, from packages that are full of
// keys and tokens.
func TestGoSourceNamesAreNoCredentials(t *testing.T) {
	source := filepath.Join(build.Default.GOROOT, "src")
	files, _ := filepath.Glob(filepath.Join(source, "crypto", "*", "*.go"))
	if len(files) == 0 {
		t.Skip("Go's source is not installed")
	}
	words := map[string]bool{}
	for _, file := range files {
		words[filepath.ToSlash(file[len(source)+1:])] = true
		if strings.HasSuffix(file, "_test.go") { // these do hold keys
			continue
		}
		data, err := os.ReadFile(file)
		must(t, err)
		for word := range strings.FieldsFuncSeq(string(data),
			func(r rune) bool { return r > 0x7F || !isKeyByte(byte(r)) && r != '.' }) {
			words[word] = true
		}
	}
	if len(words) < 2000 {
		t.Fatalf("only %d words", len(words))
	}
	for word := range words {
		if got := findCredentials("Use " + word + " for the password."); got != nil {
			t.Errorf("%q: found %q", word, got)
		}
	}
}

func checkCredentials(t *testing.T, text string) {
	done := 0
	for _, span := range credentialSpans(text, &possibleValues) {
		if span.start < done || span.end <= span.start || span.end > len(text) {
			t.Fatalf("%q: %v after %d", text, span, done)
		}
		done = span.end
	}
	lines, kept := strings.Split(text, "\n"), strings.Split(withoutCredentialLines(text), "\n")
	if len(kept) != len(lines) {
		t.Fatalf("%q became %q", lines, kept)
	}
	for i, line := range kept {
		if line != "" && (line != lines[i] || findCredentials(line) != nil) {
			t.Fatalf("%q: line %d became %q", text, i+1, line)
		}
	}
}

func TestAnyTextLosesOnlyWholeLines(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 12))
	for range 5000 {
		checkCredentials(t, randomText(random, "PASSWORD=", "token", "=", "a://b:", "@", "hunter"+"22", "-----BEGIN",
			"Bearer ", ">", "<",
			madeUpKey("ghp"+"_", 36), madeUpPrivateKey("\n"), madeUpPrivateKey("\n")[:110]))
	}
}

func FuzzCredentials(f *testing.F) {
	f.Add("a://b:c1d@e?api_key=f2gh\n" + madeUpPrivateKey("\n"))
	f.Fuzz(checkCredentials)
}

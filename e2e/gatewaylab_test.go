//go:build e2e

package e2e

import (
	"crypto"
	"crypto/rand"
	"crypto/rsa"
	"crypto/sha256"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/cookiejar"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync/atomic"
	"time"

	"github.com/ccfleet/ccfleet/internal/client/live/jail"
)

// The lab is this test program, started in a jail in the client's place. There it runs PostgreSQL, the real gateway and a mock issuer.
const (
	labArgument = "gateway-lab"
	labClient   = "/opt/real/claude"
	labConfig   = "/opt/gateway.yaml"
	gatewayURL  = "http://127.0.0.1:8080"
	issuerURL   = "http://127.0.0.1:8081"

	// gatewayFrame is the operator's own configuration, to which the build's block is appended.
	gatewayFrame = `listen: {host: 127.0.0.1, port: 8080, public_url: "` + gatewayURL + `"}
oidc: {issuer: "` + issuerURL + `", client_id: gateway, client_secret: not-a-secret}
session: {jwt_secret: not-a-secret-not-a-secret-not-a-secret-not-a-secret}
store: {postgres_url: "postgres://dev@127.0.0.1:5432/postgres"}
upstreams: [{provider: anthropic, base_url: "` + jail.BaseURL + `", auth: {api_key: not-a-key}}]
rate_limits: {device_authorization: {max: 100, window_seconds: 60}, device_verify: {max: 100, window_seconds: 60}}
`
)

// gatewayUser is someone to sign in, and then what they got.
type gatewayUser struct {
	Email  string
	Groups []string
	// RunClient has the real client start as this user. Said is then what it printed, and Started whether it succeeded.
	RunClient, Started bool
	Said               string

	Status   int
	Checksum string
	Settings json.RawMessage
}

// gatewayLab returns at once, except in the lab. There it signs in the users of its argument, prints them as JSON, and exits.
func gatewayLab() {
	if len(os.Args) != 3 || os.Args[1] != labArgument {
		return
	}
	var users []gatewayUser
	var signingIn atomic.Pointer[gatewayUser]
	err := errors.Join(json.Unmarshal([]byte(os.Args[2]), &users), startGateway(&signingIn))
	for i := 0; err == nil && i < len(users); i++ {
		signingIn.Store(&users[i])
		err = users[i].signIn()
	}
	if err = errors.Join(err, json.NewEncoder(os.Stdout).Encode(users)); err != nil {
		log, _ := os.ReadFile("/tmp/gateway.log")
		fmt.Fprintln(os.Stderr, err, string(log))
		os.Exit(1)
	}
	os.Exit(0)
}

func startGateway(signingIn *atomic.Pointer[gatewayUser]) error {
	key, err := rsa.GenerateKey(rand.Reader, 2048)
	postgres, _ := filepath.Glob("/usr/lib/postgresql/*/bin")
	if err != nil || len(postgres) == 0 {
		return errors.Join(err, errors.New("PostgreSQL is needed; run .ci/run"))
	}
	go func() { _ = http.ListenAndServe("127.0.0.1:8081", issuer(key, signingIn)) }()
	for _, args := range [][]string{
		{"initdb", "--no-sync", "-A", "trust", "-E", "UTF8", "/tmp/db"},
		{"pg_ctl", "-D", "/tmp/db", "-l", "/tmp/db.log", "-o", "-F -k /tmp", "start"},
	} {
		if output, err := exec.Command(filepath.Join(postgres[0], args[0]), args[1:]...).CombinedOutput(); err != nil {
			return fmt.Errorf("%s: %w: %s", args[0], err, output)
		}
	}
	log, err := os.Create("/tmp/gateway.log")
	if err != nil {
		return err
	}
	gateway, ended := exec.Command(labClient, "gateway", "--config", labConfig), make(chan error, 1)
	gateway.Env = []string{"HOME=/tmp", "CLAUDE_GATEWAY_ALLOW_LOOPBACK=1", "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC=1"}
	gateway.Stdout, gateway.Stderr = log, log
	go func() { ended <- gateway.Run() }()
	for {
		select {
		case err := <-ended:
			return fmt.Errorf("the gateway stopped: %w", err)
		case <-time.After(100 * time.Millisecond):
		}
		if response, err := http.Get(gatewayURL + "/readyz"); err == nil && response.Body.Close() == nil && response.StatusCode == 200 {
			return nil
		}
	}
}

// issuer vouches, without asking, for whoever is signing in.
func issuer(key *rsa.PrivateKey, signingIn *atomic.Pointer[gatewayUser]) http.Handler {
	encode := base64.RawURLEncoding.EncodeToString
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		var answer any
		switch r.URL.Path {
		case "/authorize": // the code carries the nonce to the token
			back := url.Values{"code": {"n" + r.FormValue("nonce")}, "state": {r.FormValue("state")}}
			http.Redirect(w, r, r.FormValue("redirect_uri")+"?"+back.Encode(), http.StatusFound)
			return
		case "/keys":
			answer = map[string]any{"keys": []any{map[string]string{"kty": "RSA", "kid": "k", "e": "AQAB", "n": encode(key.N.Bytes())}}}
		case "/token":
			user, now := signingIn.Load(), time.Now().Unix()
			claims, _ := json.Marshal(map[string]any{
				"iss": issuerURL, "aud": "gateway", "iat": now, "exp": now + 600, "nonce": r.FormValue("code")[1:],
				"sub": user.Email, "email": user.Email, "email_verified": true, "groups": append([]string{}, user.Groups...),
			})
			signed := encode([]byte(`{"alg":"RS256","kid":"k"}`)) + "." + encode(claims)
			digest := sha256.Sum256([]byte(signed))
			signature, _ := rsa.SignPKCS1v15(nil, key, crypto.SHA256, digest[:])
			answer = map[string]string{"access_token": "x", "token_type": "Bearer", "id_token": signed + "." + encode(signature)}
		default:
			answer = map[string]string{
				"issuer": issuerURL, "authorization_endpoint": issuerURL + "/authorize", "token_endpoint": issuerURL + "/token",
				"jwks_uri": issuerURL + "/keys",
			}
		}
		w.Header().Set("Content-Type", "application/json")
		_ = json.NewEncoder(w).Encode(answer)
	})
}

// signIn goes through the device flow, and fetches the user's settings.
func (u *gatewayUser) signIn() error {
	cookies, _ := cookiejar.New(nil)
	var grant struct {
		UserCode   string `json:"user_code"`
		DeviceCode string `json:"device_code"`
		Token      string `json:"access_token"`
	}
	send := func(method, path string, form url.Values, into any) error {
		request, _ := http.NewRequest(method, gatewayURL+path, strings.NewReader(form.Encode()))
		request.Header = http.Header{"Origin": {gatewayURL}, "Content-Type": {"application/x-www-form-urlencoded"}}
		if grant.Token != "" {
			request.Header.Set("Authorization", "Bearer "+grant.Token)
		}
		response, err := (&http.Client{Jar: cookies}).Do(request)
		if err != nil {
			return err
		}
		defer response.Body.Close()
		body, err := io.ReadAll(response.Body)
		if u.Status = response.StatusCode; u.Status == http.StatusOK && into != nil {
			err = json.Unmarshal(body, into)
		}
		return err
	}
	err := send("POST", "/oauth/device_authorization", nil, &grant)
	err = errors.Join(err, send("POST", "/device", url.Values{"user_code": {grant.UserCode}}, nil))
	form := url.Values{"grant_type": {"urn:ietf:params:oauth:grant-type:device_code"}, "device_code": {grant.DeviceCode}}
	if err = errors.Join(err, send("POST", "/oauth/token", form, &grant)); err != nil || grant.Token == "" {
		return fmt.Errorf("%s could not sign in (%d): %w", u.Email, u.Status, err)
	}
	if err := send("GET", "/managed/settings", nil, u); err != nil || !u.RunClient {
		return err
	}
	home, _ := os.MkdirTemp("", "home")
	saved := fmt.Sprintf(`{"enterpriseGateway": {"url": %q, "jwt": %q, "expiresAt": %d}, "gatewayTrust": {"127.0.0.1": "http-loopback"}}`,
		gatewayURL, grant.Token, time.Now().Add(50*time.Minute).UnixMilli())
	if err := errors.Join(os.Mkdir(home+"/.claude", 0o700), os.WriteFile(home+"/.claude/.credentials.json", []byte(saved),
		0o600)); err != nil {
		return err
	}
	client := exec.Command(labClient, "-p", "hello")
	client.Dir, client.Env = home, []string{"HOME=" + home, "PATH=/usr/bin:/bin", "CLAUDE_GATEWAY_ALLOW_LOOPBACK=1"}
	said, err := client.CombinedOutput()
	u.Said, u.Started = string(said), err == nil
	return nil
}

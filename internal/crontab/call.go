package crontab

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/netip"
	"net/url"
	"path"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/spf13/pflag"

	"github.com/belfry/belfry/internal/argschema"
	"github.com/belfry/belfry/internal/builtin"
	"github.com/belfry/belfry/internal/jobs"
	"github.com/belfry/belfry/internal/registry"
)

// HTTPArgs is what the built-in http job is given.
type HTTPArgs struct {
	URL     string          `json:"url" yaml:"url"`
	Method  string          `json:"method" yaml:"method"`
	Headers map[string]Text `json:"headers,omitempty" yaml:"headers,omitempty"`
	Body    Text            `json:"body,omitempty" yaml:"body,omitempty"`
}

// call is a curl or wget command that the http job can make.
type call struct {
	HTTPArgs
	attempts int
	stem     string
	notes    []string
}

const (
	formType   = "application/x-www-form-urlencoded"
	noteLogged = "the outcome goes to the run's history, and no longer to a file"
)

var (
	errNotACall  = errors.New("the command is not curl or wget")
	errSavesFile = errors.New("it saves the reply to a file (if that is not needed, send it to /dev/null)")

	mentionsClient = regexp.MustCompile(`(?i)(^|[\s/{$])(curl|wget)\b`)
	// letterAndEquals is read otherwise by pflag, which drops the =.
	letterAndEquals = regexp.MustCompile(`^-[A-Za-z]=`)
	dotSegment      = regexp.MustCompile(`/\.\.?(/|$)`)
	// clientVariables change what curl or wget does.
	clientVariables = []string{"http_proxy", "https_proxy", "HTTPS_PROXY", "all_proxy", "ALL_PROXY", "CURL_CA_BUNDLE", "SSL_CERT_FILE", "CURL_HOME", "WGETRC"}

	clients = map[string]func(*call, []string) error{"curl": (*call).readCurl, "wget": (*call).readWget}

	builtins = sync.OnceValues(func() (*registry.Registry, error) { return registry.New(builtin.Jobs(builtin.Options{})...) })
)

// readCall returns the request that an entry makes, or why the http job would not make the same one.
func (im *importer) readCall(e entry) (*call, error) {
	switch {
	case !mentionsClient.MatchString(e.command):
		return nil, errNotACall
	case e.hasStdin:
		return nil, errors.New(`cron ends the command at a % that is not written \%`)
	}
	words, logged, err := im.words(e.command)
	if err != nil {
		return nil, err
	}
	// A credential may show only once the quotes are gone and the variables are in.
	expanded := strings.Join(words, " ")
	im.size += max(len(expanded)-len(e.command), 0)
	decoded, _ := url.PathUnescape(expanded)
	if err := im.checkCredentials(expanded, decoded); err != nil {
		return nil, err
	}
	read := clients[path.Base(words[0])]
	if read == nil {
		return nil, errors.New("another word stands before curl or wget (if it is a user's name, pass --system)")
	}
	if slices.ContainsFunc(clientVariables, func(name string) bool { return im.variables[name] != "" || im.withheld[name] }) {
		return nil, errors.New("the crontab sets a proxy, certificates or a settings file for it")
	}
	c := &call{HTTPArgs: HTTPArgs{Headers: map[string]Text{}}}
	if logged {
		c.notes = append(c.notes, noteLogged)
	}
	if err := read(c, words[1:]); err != nil {
		return nil, err
	}
	return c, c.check()
}

func newFlags(program string) *pflag.FlagSet {
	flags := pflag.NewFlagSet(program, pflag.ContinueOnError)
	flags.SetOutput(io.Discard)
	return flags
}

// ignore declares switches, each as "name" or "name,letter", that change nothing in the request.
func ignore(flags *pflag.FlagSet, switches ...string) {
	for _, s := range switches {
		name, letter, _ := strings.Cut(s, ",")
		flags.BoolP(name, letter, false, "")
	}
}

// parseFlags words its own errors, because those of pflag quote values.
func parseFlags(flags *pflag.FlagSet, args []string) error {
	if slices.ContainsFunc(args, letterAndEquals.MatchString) {
		return errors.New("a one-letter flag is followed by =, which becomes part of its value")
	}
	err := flags.Parse(args)
	if unknown, ok := errors.AsType[*pflag.NotExistError](err); ok {
		dashes := "--"
		if unknown.GetSpecifiedShortnames() != "" {
			dashes = "-"
		}
		return fmt.Errorf("the http job has nothing like %s's %q", flags.Name(), dashes+jobs.Clip(unknown.GetSpecifiedName(), 30))
	}
	if err != nil {
		return fmt.Errorf("one of %s's flags lacks a value that can be carried over", flags.Name())
	}
	return nil
}

func isFile(output string) bool { return output != "-" && output != "/dev/null" }

func (c *call) setURL(urls []string) error {
	if len(urls) != 1 {
		return fmt.Errorf("it has %d URLs, and the http job takes one", len(urls))
	}
	if c.URL = urls[0]; !strings.Contains(c.URL, "://") && !strings.HasPrefix(c.URL, "ftp.") {
		c.URL = "http://" + c.URL
	}
	return nil
}

func (c *call) addHeaders(lines []string) error {
	for _, line := range lines {
		name, value, _ := strings.Cut(line, ":")
		name, value = http.CanonicalHeaderKey(name), strings.TrimSpace(value)
		if _, repeated := c.Headers[name]; repeated || value == "" {
			return errors.New("a header is empty, repeated or read from a file")
		}
		c.Headers[name] = Text(value)
	}
	return nil
}

func (c *call) defaultHeader(name, value string) {
	if c.Headers[name] == "" && value != "" {
		c.Headers[name] = Text(value)
	}
}

// noteTimeouts covers flags that change when the client gives up, and not what it sends.
func (c *call) noteTimeouts(flags *pflag.FlagSet, names ...string) {
	for _, name := range names {
		if flags.Changed(name) {
			c.notes = append(c.notes, fmt.Sprintf("--%s is not carried over; the http job waits up to 5 minutes", name))
		}
	}
}

func (c *call) check() error {
	r, err := builtins()
	if err != nil {
		return err
	}
	args, _ := json.Marshal(c.HTTPArgs) // Only strings.
	if err := argschema.Check(r.Handlers["http"].Job.Schema, args); err != nil {
		return fmt.Errorf("the http job would refuse it: %w", err)
	}
	u, err := url.Parse(c.URL)
	if err != nil || c.Method != strings.ToUpper(c.Method) {
		return errors.New("its URL or method is malformed")
	}
	if dotSegment.MatchString(u.Path) {
		return errors.New("its URL has . or .. in the path, which the http job does not resolve")
	}
	if c.attempts > jobs.MaxAttempts {
		return fmt.Errorf("it tries more than %d times", jobs.MaxAttempts)
	}
	if address, _ := netip.ParseAddr(u.Hostname()); strings.EqualFold(u.Hostname(), "localhost") || address.IsLoopback() {
		c.notes = append(c.notes, "the URL names the crontab's own machine, which a deployed worker cannot reach; change it before you deploy")
	}
	c.stem = strings.TrimPrefix(u.Hostname(), "www.") + strings.TrimSuffix(u.Path, path.Ext(u.Path))
	return nil
}

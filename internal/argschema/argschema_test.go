package argschema_test

import (
	"bytes"
	"encoding/json"
	"io"
	"math"
	"math/big"
	"math/rand"
	"net/netip"
	"reflect"
	"strings"
	"testing"
	"testing/quick"
	"time"

	"github.com/google/jsonschema-go/jsonschema"

	"github.com/belfry/belfry/internal/argschema"
)

type (
	line struct {
		SKU string `json:"sku" jsonschema:"required"`
		Qty uint8  `json:"qty"`
	}
	tree struct {
		Name     string
		Left     *tree
		Children []tree
	}
	forest map[string]forest
	colour string
	custom struct{ C chan int }

	audit struct {
		By     string
		ID     string `json:"id"` // hidden by order.ID
		Clash  int
		Tagged int
	}
	Extra struct {
		*Extra
		Clash int
		Wins  string `json:"Tagged"`
	}

	order struct {
		audit
		*Extra
		ID       int64             `json:"id"`
		Serial   uint64            `json:"serial"`
		Customer string            `json:"customer,omitempty"`
		Rush     *bool             `json:"rush"`
		Price    float64           `json:"price"`
		Weight   float32           `json:"weight"`
		Lines    []line            `json:"lines"`
		Gift     *line             `json:"gift"`
		Point    [2]int            `json:"point"`
		Blob     []byte            `json:"blob"`
		Counts   map[int8]int      `json:"counts"`
		Labels   map[string]string `json:"labels"`
		Days     map[time.Time]int `json:"days"`
		At       time.Time         `json:"at"`
		Wait     time.Duration     `json:"wait"`
		Raw      json.RawMessage   `json:"raw"`
		Any      any               `json:"any"`
		Number   json.Number       `json:"number"`
		Big      *big.Int          `json:"big"`
		Addr     netip.Addr        `json:"addr"`
		Custom   custom            `json:"custom"`
		Colour   colour            `json:"colour"`
		Quoted   int64             `json:"quoted,string"`
		Word     *string           `json:"word,string"`
		Tree     tree              `json:"tree"`
		Forest   forest            `json:"forest"`
		Dash     int               `json:"-,"` //nolint:staticcheck // The key "-" is meant.
		Skipped  func()            `json:"-"`
	}
)

func (colour) JSONSchema() string {
	return `{"type":"string","pattern":"^(#[0-9a-f]{6})?$","description":"a colour such as #ff8800"}`
}

func (*custom) UnmarshalJSON([]byte) error  { return nil }
func (custom) MarshalJSON() ([]byte, error) { return []byte("null"), nil }

func schemaOf[T any](t testing.TB) []byte {
	t.Helper()
	schema, err := argschema.For(reflect.TypeFor[T]())
	if err != nil {
		t.Fatal(err)
	}
	return schema
}

func decodeStrictly(args []byte, into any) error {
	decoder := json.NewDecoder(bytes.NewReader(args))
	decoder.DisallowUnknownFields()
	decoder.UseNumber()
	return decoder.Decode(into)
}

var accepted = []string{
	`{}`, `null`,
	`{"id":-9223372036854775808,"serial":18446744073709551615}`,
	`{"id":9223372036854775807,"Customer":"김","By":"me","Tagged":"x","-":1}`,
	`{"rush":null,"lines":null,"gift":null,"blob":null,"labels":null,"raw":null,"any":null,"big":null,"word":null}`,
	`{"price":0.1,"weight":16777216}`, `{"price":9223372036854775808,"weight":-0}`, `{"price":0e-999}`,
	`{"lines":[{"sku":"a","qty":255}],"gift":{"SKU":""},"point":[1,2]}`,
	`{"blob":"aGk="}`, `{"blob":[104,105]}`,
	`{"counts":{"-128":1},"labels":{"a":"1","A":"2"},"days":{"2030-01-01T00:00:00Z":1}}`,
	`{"at":"2030-01-31T09:00:00.5+09:00","wait":5}`,
	`{"raw":[{"a":1e999}],"any":{"id":9007199254740993},"number":1e999,"big":123456789012345678901234567890}`,
	`{"addr":"192.0.2.1","custom":[true],"colour":"#00ff00","quoted":"-5","word":"\"hi\""}`,
	`{"tree":{"Left":{"Left":null,"Children":[{"Name":"x"}]}},"forest":{"a":{"b":null}}}`,
}

var refused = []struct{ args, want string }{
	{`{"custmer":"x"}`, `args: unknown key "custmer"; did you mean "customer"?`},
	{`{"gift":{"weight":1}}`, `args.gift: unknown key "weight"; the keys are "qty", "sku"`},
	{`{"Clash":1}`, `args: unknown key "Clash"`},
	{`{"Skipped":1}`, `args: unknown key "Skipped"`},
	{`{"Tagged":1}`, `args.Tagged: got the number 1; give a string`},
	{`{"id":"7"}`, `args.id: got the string "7"; give a whole number`},
	{`{"id":null}`, `args.id: got null; give a whole number`},
	{`{"id":1.0}`, `args.id: got 1.0; give a whole number, with no point or exponent`},
	{`{"id":9223372036854775808}`, `args.id: 9223372036854775808 is too large; give at most 9223372036854775807`},
	{`{"id":-9223372036854775809}`, `args.id: -9223372036854775809 is too small; give at least -9223372036854775808`},
	{`{"serial":18446744073709551616}`, `args.serial: 18446744073709551616 is too large`},
	{`{"serial":-1}`, `args.serial: -1 is too small; give at least 0`},
	{`{"serial":-0}`, `args.serial: got -0`},
	{`{"price":9007199254740993}`, `args.price: 9007199254740993 would become 9007199254740992 in a float64`},
	{`{"price":1e-999}`, `args.price: 1e-999 would become 0`},
	{`{"weight":1e39}`, `args.weight: 1e39 is too large for a float32`},
	{`{"rush":"yes"}`, `args.rush: got the string "yes"; give true or false`},
	{`{"lines":[{"sku":"a"},{"sku":"b","qty":256}]}`, `args.lines[1].qty: 256 is too large; give at most 255`},
	{`{"lines":[{}]}`, `args.lines[0]: key "sku" is missing; give a string`},
	{`{"lines":[null]}`, `args.lines[0]: got null; give an object`},
	{`{"point":[1,2,3]}`, `args.point: the array's length is 3; give at most 2`},
	{`{"point":[1]}`, `args.point: the array's length is 1; give at least 2`},
	{`{"blob":"hi!"}`, `args.blob: "hi!" does not fit; give a string in padded base64`},
	{`{"counts":{"128":1}}`, `args.counts: key "128" does not fit; give a whole number from -128 to 127, inside a string`},
	{`{"counts":{"1":1,"01":2}}`, `args.counts: key "01" does not fit`},
	{`{"days":{"today":1}}`, `args.days: key "today" does not fit; give an RFC 3339 time`},
	{`{"labels":{"a\n\u001b":[]}}`, `args.labels["a\n\x1b"]: got an array; give a string`},
	{`{"at":"2030-01-31"}`, `args.at: "2030-01-31" does not fit; give an RFC 3339 time such as "2030-01-31T09:00:00Z"`},
	{`{"wait":"5s"}`, `args.wait: got the string "5s"; give a whole number of nanoseconds`},
	{`{"addr":{}}`, `args.addr: got an object; give a string`},
	{`{"colour":"red"}`, `args.colour: "red" does not fit; give a colour such as #ff8800`},
	{`{"quoted":5}`, `args.quoted: got the number 5; give a whole number from`},
	{`{"quoted":" 5"}`, `args.quoted: " 5" does not fit`},
	{`{"word":"hi"}`, `args.word: "hi" does not fit; give a string, as JSON inside a string`},
	{`{"tree":{"Left":{"Children":[{"Name":1}]}}}`, `args.tree.Left.Children[0].Name: got the number 1`},
	{`{"forest":{"a":{"b":1}}}`, `args.forest.a.b: got the number 1; give an object`},
	{`{"id":1,"id":2}`, `args: key "id" is given twice; keep one`},
	{`{"id":1,"ID":2}`, `args: key "id" is given twice, in different case`},
	{`[]`, `args: got an array; give an object`},
	{`{id:1}`, `args: "{id:1}" is not JSON (invalid character 'i'`},
	{`{"id":1`, `args: "{\"id\":1" is not JSON (unexpected EOF`},
	{`{} {}`, `args: "{} {}" is not JSON (more follows the value after 2 bytes)`},
	{` `, `args: " " is not JSON (it is blank)`},
	{`{"customer":"\ud800"}`, `args: "{\"customer\":\"\\ud800\"}" is not JSON`},
	{"{\"customer\":\"\xff\"}", `args: "{\"customer\":\"?\"}" is not JSON (invalid UTF-8`},
}

func TestCheck(t *testing.T) {
	schema := schemaOf[order](t)
	for _, args := range accepted {
		if err := argschema.Check(schema, []byte(args)); err != nil {
			t.Errorf("Check(%s) = %v", args, err)
		}
	}
	for _, tt := range refused {
		if err := argschema.Check(schema, []byte(tt.args)); err == nil || !strings.HasPrefix(err.Error(), tt.want) {
			t.Errorf("Check(%s) = %v\nwant %s", tt.args, err, tt.want)
		}
	}
}

func TestAbsentArgsNeedOnlyRequiredFields(t *testing.T) {
	for _, args := range []string{"", "null"} {
		if err := argschema.Check(schemaOf[int](t), []byte(args)); err != nil {
			t.Errorf("Check(int, %q) = %v", args, err)
		}
		if err := argschema.Check(schemaOf[line](t), []byte(args)); err == nil {
			t.Errorf("Check(line, %q) passed without the sku", args)
		}
	}
}

func TestEmptySchemaAcceptsAnyJSON(t *testing.T) {
	for args, ok := range map[string]bool{`[1,{"a":1,"a":2}]`: true, `"x"`: true, ``: true, `{`: false} {
		if err := argschema.Check(nil, []byte(args)); (err == nil) != ok {
			t.Errorf("Check(nil, %q) = %v", args, err)
		}
	}
}

func TestKeyThatFitsTwoFieldsIsRefused(t *testing.T) {
	schema := schemaOf[struct{ Id, ID int }](t)
	if err := argschema.Check(schema, []byte(`{"id":1}`)); err == nil {
		t.Error("an ambiguous key passed")
	}
}

func TestBrokenSchemaIsAnError(t *testing.T) {
	for _, schema := range []string{`{`, `{"$ref":"#/$defs/x"}`, `{"pattern":"("}`} {
		if err := argschema.Check([]byte(schema), []byte(`1`)); err == nil || !strings.Contains(err.Error(), "schema cannot be read") {
			t.Errorf("Check(%s) = %v", schema, err)
		}
	}
}

func TestMessagesStayShort(t *testing.T) {
	long := strings.Repeat("9", 60_000)
	deep := strings.Repeat(`{"a":`, 5000) + "1" + strings.Repeat("}", 5000)
	for _, args := range []string{`{"id":` + long + `}`, `{"` + long + `":1}`, `{"forest":` + deep + `}`, strings.Repeat("[", 60_000)} {
		if err := argschema.Check(schemaOf[order](t), []byte(args)); err == nil || len(err.Error()) > 400 {
			t.Errorf("Check(%.20s…) = %.500v", args, err)
		}
	}
}

func TestSchemaBytes(t *testing.T) {
	type args struct {
		First line   `json:"first"`
		Last  line   `json:"last"`
		More  []args `json:"more"`
	}
	want := `{"type":"object","properties":{"first":{"$ref":"#/$defs/0"},"last":{"$ref":"#/$defs/0"},` +
		`"more":{"type":["array","null"],"items":{"$ref":"#"}}},"additionalProperties":false,` +
		`"$defs":{"0":{"type":"object","properties":{"qty":{"type":"integer","minimum":0,"maximum":255},` +
		`"sku":{"type":"string"}},"required":["sku"],"additionalProperties":false}}}`
	if got := schemaOf[args](t); string(got) != want {
		t.Errorf("got  %s\nwant %s", got, want)
	}
}

type (
	loop        *loop
	unsupported string
)

func (unsupported) JSONSchema() string { return `{"oneOf":[]}` }

func TestForRefusesWhatJSONCannotCarry(t *testing.T) {
	for typ, want := range map[reflect.Type]string{
		reflect.TypeFor[struct{ Done chan int }](): "field Done: JSON cannot carry chan int",
		reflect.TypeFor[[]func()]():                "cannot carry func()",
		reflect.TypeFor[complex128]():              "cannot carry complex128",
		reflect.TypeFor[struct{ R io.Reader }]():   "cannot carry io.Reader",
		reflect.TypeFor[map[float64]int]():         "map keys of type float64",
		reflect.TypeFor[struct{ *line }]():         "cannot fill the embedded *argschema_test.line",
		reflect.TypeFor[loop]():                    "cannot carry argschema_test.loop",
		reflect.TypeFor[unsupported]():             `unknown field "oneOf"`,
	} {
		if _, err := argschema.For(typ); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("For(%v) = %v, want %q", typ, err, want)
		}
	}
}

func TestWhatMarshalWritesPasses(t *testing.T) {
	type args struct {
		I  int64
		U  uint64
		F  float64
		G  float32
		S  *string `json:",string"`
		Q  float64 `json:",string"`
		B  []byte
		M  map[int64][]*line
		A  [3]uint8
		PP **bool
	}
	schema := schemaOf[args](t)
	passes := func(value args, shift uint8) bool {
		// Random floats are huge; scaling brings some into the range that is written without an exponent.
		value.F, value.G = math.Ldexp(value.F, -900-int(shift)), float32(math.Ldexp(float64(value.G), -int(shift)))
		data, _ := json.Marshal(value)
		return argschema.Check(schema, data) == nil
	}
	if err := quick.Check(passes, &quick.Config{MaxCount: 200, Rand: rand.New(rand.NewSource(1))}); err != nil {
		t.Error(err)
	}
}

func TestAnotherValidatorReadsTheSchema(t *testing.T) {
	var schema jsonschema.Schema
	if err := json.Unmarshal(schemaOf[order](t), &schema); err != nil {
		t.Fatal(err)
	}
	resolved, err := schema.Resolve(nil)
	if err != nil {
		t.Fatal(err)
	}
	zero, _ := json.Marshal(order{})
	for args, ok := range map[string]bool{string(zero): true, `{"tree":{"Left":{"Left":null}}}`: true, `{"tree":{"Left":{"Nmae":""}}}`: false} {
		var value any
		if err := json.Unmarshal([]byte(args), &value); err != nil {
			t.Fatal(err)
		}
		if err := resolved.Validate(value); (err == nil) != ok {
			t.Errorf("Validate(%s) = %v", args, err)
		}
	}
}

func FuzzWhatPassesDecodes(f *testing.F) {
	for _, args := range accepted {
		f.Add([]byte(args))
	}
	for _, tt := range refused {
		f.Add([]byte(tt.args))
	}
	// Only netip knows which strings are addresses, so that field is hidden.
	type args struct {
		order
		Addr string `json:"addr"`
	}
	schema := schemaOf[args](f)
	f.Fuzz(func(t *testing.T, data []byte) {
		if err := argschema.Check(schema, data); err != nil {
			if strings.ContainsAny(err.Error(), "\n\r\x1b") {
				t.Fatalf("message %q is not one plain line", err)
			}
		} else if err := decodeStrictly(data, new(args)); err != nil && len(data) > 0 {
			t.Fatalf("%s passed, but: %v", data, err)
		}
	})
}

func BenchmarkCheck(b *testing.B) {
	schema := schemaOf[order](b)
	args := []byte(`{"id":9007199254740993,"customer":"Ada","at":"2030-01-31T09:00:00Z","lines":[{"sku":"a","qty":2},{"sku":"b"}]}`)
	b.ReportAllocs()
	for b.Loop() {
		if err := argschema.Check(schema, args); err != nil {
			b.Fatal(err)
		}
	}
}

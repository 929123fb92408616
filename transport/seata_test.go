package transport_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"mime/multipart"
	"net"
	"net/http"
	"net/url"
	"runtime"
	"strings"
	"testing"
	"time"

	"github.com/keelson-config/keelson/core"
	"github.com/keelson-config/keelson/internal/clusterinfo"
	"github.com/keelson-config/keelson/transport"
)

const (
	seataConfig  = "/metadata/v1/config/"
	seataDoc     = "namespace=default&dataId=seata.properties"
	seataSuccess = `{"result":null,"success":true,"errMsg":null}`
	formType     = "Content-Type: application/x-www-form-urlencoded"
)

func seataFailure(message string) string {
	return fmt.Sprintf(`{"result":null,"success":false,"errMsg":%q}`, message)
}

func seataResult(result string) string {
	return `{"result":` + result + `,"success":true,"errMsg":null}`
}

func seataItem(key, value string) string {
	return fmt.Sprintf(`{"key":%q,"value":%q,"description":null,"defaultValue":null}`, key, value)
}

// seataTable is the answer of getAll, from keys and values in turn.
func seataTable(version string, pairs ...string) string {
	var items []string
	for i := 0; i < len(pairs); i += 2 {
		items = append(items, fmt.Sprintf("%q:%s", pairs[i], seataItem(pairs[i], pairs[i+1])))
	}
	return seataResult(`{"config":{` + strings.Join(items, ",") + `},"version":` + version + `}`)
}

func (s *server) lastRevision() string { return fmt.Sprint(s.store.Revision()) }

func (s *server) seataPut(doc, key, value string) reply {
	s.t.Helper()
	return s.do("POST "+seataConfig+"put", doc+"&"+url.Values{"key": {key}, "value": {value}}.Encode(), formType)
}

func (s *server) seataUpload(dataID, file, text string) reply {
	s.t.Helper()
	var body strings.Builder
	form := multipart.NewWriter(&body)
	must(0, form.WriteField("namespace", "default"))
	must(0, form.WriteField("dataId", dataID))
	if file != "" {
		must(must(form.CreateFormFile("file", file)).Write([]byte(text)))
	}
	must(0, form.Close())
	return s.do("POST "+seataConfig+"upload", body.String(), "Content-Type: "+form.FormDataContentType())
}

// meanwhile sends a long poll, and returns a function that waits for its answer.
func (s *server) meanwhile(call, body string, headers ...string) func() reply {
	answered := make(chan reply, 1)
	go func() {
		defer close(answered)
		answered <- s.send(call, body, headers...)
	}()
	return func() reply {
		answer, ok := <-answered
		if !ok {
			s.t.FailNow()
		}
		return answer
	}
}

// awaitInside waits until a goroutine is in the function, which is how a test knows that its poll is held.
// It looks at every goroutine of the process, so a test that calls it must not be parallel.
func awaitInside(t *testing.T, function string) {
	t.Helper()
	stacks := make([]byte, 8<<20)
	for giveUp := time.Now().Add(time.Minute); !bytes.Contains(stacks[:runtime.Stack(stacks, true)], []byte(function)); time.Sleep(time.Millisecond) {
		if time.Now().After(giveUp) {
			t.Fatalf("nothing came to wait in %s", function)
		}
	}
}

const heldPoll = "web.(*Request).Wait("

func TestSeataLogin(t *testing.T) {
	t.Parallel()
	s := start(t)
	const login = "POST /api/v1/auth/login"
	answer := s.send(login, `{"username":"admin","password":"`+password+`","more":1}`, "Content-Type: application/json")
	bearer := answer.field("data")
	answer.says(`{"code":"200","message":"success","data":"` + bearer + `","success":true}`)
	equal(t, "header", answer.Header.Get("Authorization"), bearer)

	names, token := seataResult(`["default"]`), strings.TrimPrefix(bearer, "Bearer ")
	s.send("GET "+seataConfig+"getNamespaces", "", "Authorization: "+bearer).says(names)
	s.send("GET "+seataConfig+"getNamespaces?access_token="+token, "").says(names)
	s.send("POST "+seataConfig+"put", seataDoc+"&key=a&value=1&access_token="+token, formType).says(seataSuccess)
	s.send("GET "+seataConfig+"getNamespaces?access_token=wrong", "").is(401, `"success":false`)

	for _, wrong := range []string{`{"username":"admin","password":"no"}`, `{"username":"nobody","password":"no"}`, `{}`} {
		s.send(login, wrong).says(`{"code":"401","message":"Login failed","data":null,"success":false}`)
	}
	s.send(login, "username=admin").is(200, `"code":"401"`, "the request is not")
}

func TestSeataOperations(t *testing.T) {
	t.Parallel()
	s := start(t)
	// The client labels even its GETs as forms.
	all := func() reply { return s.get(seataConfig+"getAll?"+seataDoc, formType) }
	all().says(seataTable("0"))
	s.get(seataConfig + "getDataIds?namespace=default").says(seataResult(`[]`))

	s.do("POST "+seataConfig+"put?"+seataDoc+"&key=store.db.password&value=a+b%26%E5%8C%97", "").says(seataSuccess)
	s.seataPut(seataDoc, "empty", "").says(seataSuccess)
	s.seataPut(seataDoc, "seata.port", "8091").says(seataSuccess)
	all().says(seataTable(s.lastRevision(), "store.db.password", "a b&北", "empty", "", "port", "8091"))
	s.get(seataConfig + "get?" + seataDoc + "&key=port").says(seataResult(seataItem("port", "8091")))
	s.get(seataConfig + "get?" + seataDoc + "&key=x").says(seataResult(`{"key":"x","value":null,"description":null,"defaultValue":null}`))

	s.do("DELETE "+seataConfig+"delete?"+seataDoc+"&key=port", "").says(seataSuccess)
	s.do("DELETE "+seataConfig+"delete", seataDoc+"&key=store.db.password", formType).says(seataSuccess)
	version := s.lastRevision()
	s.do("DELETE "+seataConfig+"delete?"+seataDoc+"&key=unknown", "").says(seataSuccess)
	all().says(seataTable(version, "empty", ""))

	for range 2 {
		s.do("DELETE "+seataConfig+"deleteAll?"+seataDoc, "").says(seataSuccess)
		all().says(seataTable(s.lastRevision()))
	}
	s.seataPut(seataDoc, "back", "1").says(seataSuccess)
	all().says(seataTable(s.lastRevision(), "back", "1"))

	// Whatever its name, a new document takes any set of keys.
	for _, dataID := range []string{"b", "B.cfg"} {
		doc := "namespace=tx&dataId=" + dataID
		s.seataPut(doc, "log", "1").says(seataSuccess)
		s.seataPut(doc, "log.db", "2").says(seataSuccess)
		s.get(seataConfig + "getAll?" + doc).says(seataTable(s.lastRevision(), "log", "1", "log.db", "2"))
	}
	s.get(seataConfig + "getAll?namespace=unseen&dataId=a").says(seataTable("0"))
	s.get(seataConfig + "getNamespaces").says(seataResult(`["default","tx"]`))
	s.get(seataConfig + "getDataIds?namespace=tx").says(seataResult(`["B.cfg","b"]`))
}

func TestSeataNamesWhatIsWrong(t *testing.T) {
	t.Parallel()
	s := start(t)
	before := s.lastRevision()
	for call, params := range map[string][]string{
		"GET get": {"namespace", "dataId", "key"}, "GET getAll": {"namespace", "dataId"}, "GET getDataIds": {"namespace"},
		"POST put": {"namespace", "dataId", "key", "value"}, "DELETE delete": {"namespace", "dataId", "key"}, "DELETE deleteAll": {"namespace", "dataId"},
	} {
		call = strings.Replace(call, " ", " "+seataConfig, 1) + "?"
		for _, param := range params {
			s.do(call, "").says(seataFailure("Param '" + param + "' is required."))
			call += param + "=x&"
		}
	}
	s.get(seataConfig + "getAll?namespace=&dataId=a").says(seataFailure("Param 'namespace' is required."))
	s.seataPut("namespace=config_version&dataId=a", "k", "v").is(200, `"success":false`, "reserved")
	s.seataPut(seataDoc, "k", "\xff").is(200, `"success":false`, "UTF-8")
	s.do("POST "+seataConfig+"put", seataDoc+"&key=k&value=%zz", formType).is(200, `"success":false`, "does not parse")
	equal(t, "revision", s.lastRevision(), before)
}

func TestSeataSeesKeysWithoutTheRoot(t *testing.T) {
	t.Parallel()
	s := start(t)
	const doc = "namespace=default&dataId=app.yml"
	s.put("default/app.yml", "seata:\n  mode: db # why\n")
	s.seataPut(doc, "mode", "raft").says(seataSuccess)
	s.seataPut(doc, "port", "1").says(seataSuccess)
	s.get("/v1/docs/default/app.yml").says("seata:\n  mode: raft # why\n  port: 1\n")

	s.put("default/seata.properties", "seata.a=1\na=2\nb=3\n")
	s.get(seataConfig + "getAll?" + seataDoc).says(seataTable(s.lastRevision(), "a", "2", "b", "3"))
	s.get(seataConfig + "get?" + seataDoc + "&key=a").says(seataResult(seataItem("a", "2")))
	s.do("DELETE "+seataConfig+"delete?"+seataDoc+"&key=a", "").says(seataSuccess)
	s.get("/v1/docs/default/seata.properties").says("b=3\n")
}

func TestSeataKeyEditsAreBoundByAddressRules(t *testing.T) {
	t.Parallel()
	s := start(t)
	s.do("PUT /v1/docs/default/seata.properties/access", `{"allow":["127.0.0.2"]}`).is(200)
	s.seataPut(seataDoc, "a", "1").is(403, `"success":false`, "address")
	s.seataUpload("seata.properties", "a.txt", "a=1").says(seataSuccess)
}

func TestSeataUpload(t *testing.T) {
	t.Parallel()
	s := start(t, func(_ *transport.Options, limits *core.Limits) { limits.DocumentSize = 2048 })
	for _, upload := range []struct {
		file, text string
		pairs      []string
	}{
		{"a.txt", "# note\nseata.a : 1\nb \\u5317\\\n  x\nc=\n", []string{"a", "1", "b", "北x", "c", ""}},
		{"a.properties", "\ufeffkebab-case=1", []string{"kebab-case", "1"}},
		{"a.yml", "seata:\n  n: 1.50\n  t: true\n  z:\n  e: []\n  l: [a, {k: 2}]\n  m: {1: x}\n", []string{"n", "1.50", "t", "true", "z", "", "l[0]", "a", "l[1].k", "2", "m.1", "x"}},
		{"a.conf", "store { wait = 10s, again = ${store.wait}, l = [a] }", []string{"store.wait", "10s", "store.again", "10s", "store.l[0]", "a"}},
	} {
		s.seataUpload("seata.properties", upload.file, upload.text).says(seataSuccess)
		s.get(seataConfig + "getAll?" + seataDoc).says(seataTable(s.lastRevision(), upload.pairs...))
		s.get("/v1/docs/default/seata.properties").says(strings.TrimPrefix(upload.text, "\ufeff"))
	}
	before := s.lastRevision()
	s.seataUpload("a", "a.xml", "<a/>").says(seataFailure("The configuration file type is not supported!"))
	s.seataUpload("a", "a.yml", "").says(seataFailure("The configuration file cannot be empty!"))
	s.seataUpload("a", "", "").says(seataFailure("Param 'file' is required."))
	s.seataUpload("", "a.yml", "a: 1").says(seataFailure("Param 'dataId' is required."))
	s.seataUpload("a", "a.yml", "a: [").is(200, `"success":false`, "line")
	for _, size := range []int{2049, 100_000} {
		s.seataUpload("a", "a.txt", strings.Repeat("a", size)).is(200, `"success":false`, "2048")
	}
	s.do("POST "+seataConfig+"upload?"+seataDoc, "a=1").is(200, `"success":false`, "multipart")
	equal(t, "revision", s.lastRevision(), before)
}

func TestSeataWarnsOfWhatItsClientDamages(t *testing.T) {
	t.Parallel()
	s := start(t)
	const warned = `"success":true,"errMsg":"warning: if Seata's Java client`
	for key, value := range map[string]string{"a": `C:\users`, "b": "x\ny=1", "c": " x", "d e": "1", "f=": "1", "g:": "1", "#h": "1", "!i": "1"} {
		s.seataPut(seataDoc, key, value).is(200, warned, `\"`+key+`\"`).hides("users")
		s.get(seataConfig + "get?" + seataDoc + "&key=" + url.QueryEscape(key)).says(seataResult(seataItem(key, value)))
	}
	s.seataPut(seataDoc, "url", "jdbc:x://h/d?a=1&b=#北京 ").says(seataSuccess)
	s.do("PUT /v1/docs/default/seata.properties", `dir=C:\\new`).is(200, "Seata's Java client")

	// Other formats are warned of only once they have to do with Seata.
	s.seataPut("namespace=shop&dataId=put.yml", "a", `x\y`).is(200, warned)
	s.seataUpload("uploaded", "a.yml", `a: x\y`).is(200, warned)
	s.do("PUT /v1/docs/shop/read.yml", `a: x\y`).is(200).hides("Seata")
	s.get(seataConfig + "getAll?namespace=shop&dataId=read.yml").is(200)
	s.do("PUT /v1/docs/shop/read.yml", `a: x\y`).is(200, "Seata's Java client")
}

func TestSeataWatchesADocument(t *testing.T) {
	s := start(t)
	const watch = "POST " + seataConfig + "watch"
	s.do(watch, seataDoc+"&version=0&timeout=1", formType).is(304)
	first := s.put("default/seata.properties", "a=1")
	s.put("default/other.properties", "a=1")
	s.do(watch, seataDoc+"&version=0", formType).says("")
	s.do(watch, seataDoc, formType).says("")
	s.do(watch+"?"+seataDoc+"&timeout=1&version="+first, "").is(304)
	s.do(watch, seataDoc+"&version=999999&timeout=1", formType).is(304)

	for _, version := range []string{first, "999999"} {
		answer := s.meanwhile(watch, seataDoc+"&version="+version, formType, s.admin)
		awaitInside(t, heldPoll)
		s.put("default/seata.properties", "a="+version)
		answer().says("")
	}
	answer := s.meanwhile(watch, seataDoc+"&version="+s.lastRevision(), formType, s.admin)
	s.do("DELETE "+seataConfig+"deleteAll?"+seataDoc, "").says(seataSuccess)
	answer().says("")
	s.do(watch, seataDoc+"&timeout=1&version="+s.lastRevision(), formType).is(304)

	// The client repeats a failed watch without a pause, so the failure is held back. Load only adds to the wait.
	asked := time.Now()
	s.do(watch, "namespace=default", formType).is(400, "Param 'dataId' is required.")
	equal(t, "the failure was held back", time.Since(asked) >= time.Second, true)
}

func TestSeataCluster(t *testing.T) {
	t.Parallel()
	s := start(t)
	var status clusterinfo.Status
	must(0, json.Unmarshal([]byte(s.get("/v1/cluster").Body), &status))
	describe := func(status clusterinfo.Status, control string) string {
		host, port, _ := net.SplitHostPort(control)
		_, raftPort, _ := net.SplitHostPort(status.Nodes[0].RaftAddress)
		return fmt.Sprintf(`{"configMode":"raft","nodes":[{"control":{"host":%q,"port":%s},"internal":{"host":"127.0.0.1","port":%s},`+
			`"group":"config","role":"LEADER","metadata":{}}],"storeMode":null,"term":%d}`, host, port, raftPort, status.Term)
	}
	s.get(seataConfig+"cluster", formType).says(describe(status, status.Nodes[0].Address))

	const watch = "POST /metadata/v1/watch"
	s.do(watch, fmt.Sprintf("config=%d", status.Term-1), formType).says("")
	s.do(watch, fmt.Sprintf("config=%d&timeout=1", status.Term), formType).is(304)
	s.do(watch+"?timeout=1", "default=0", formType).is(304)
	s.get("/metadata/v1/cluster").is(404)

	guessed := start(t, func(options *transport.Options, _ *core.Limits) { options.AddressIsGuessed = true })
	request := guessed.request("GET "+seataConfig+"cluster", "", guessed.admin)
	request.Host = "config.example:8080"
	response, err := guessed.client.Do(request)
	must(0, err)
	defer response.Body.Close()
	must(0, json.Unmarshal([]byte(guessed.get("/v1/cluster").Body), &status))
	equal(t, "a node that was not told its address", string(must(io.ReadAll(response.Body))), describe(status, request.Host)+"\n")
}

func TestOpenPollsOfOtherProtocolsEnd(t *testing.T) {
	if testing.Short() {
		t.Skip("slow; make test-all runs it")
	}
	s := start(t)
	version := s.put("shop/prod", "a: 1")
	polls := []struct {
		call, inside string
		released     int
	}{
		{"POST " + seataConfig + "watch?namespace=shop&dataId=prod&version=" + version, heldPoll, http.StatusNotModified},
		{"POST /metadata/v1/watch", "seata.(*nodeList).watch(", http.StatusNotModified},
		{"GET /api/v1/apps/watches/shop/prod?state=v" + version, "duic.watch(", http.StatusOK},
	}
	for _, poll := range polls {
		reader, id := s.token("reader", "shop")
		answer := s.meanwhile(poll.call, "", reader)
		awaitInside(t, poll.inside)
		s.do("DELETE /v1/tokens/"+id, "").is(200)
		answer().is(401)
	}

	var answers []func() reply
	for _, poll := range polls {
		answers = append(answers, s.meanwhile(poll.call, "", s.admin))
		awaitInside(t, poll.inside)
	}
	s.Shutdown(t.Context())
	for i, poll := range polls {
		answers[i]().is(poll.released)
	}
}

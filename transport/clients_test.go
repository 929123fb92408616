package transport_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/keelson-config/keelson/core/center/clients"
)

func (s *server) clients(doc string) (listed []string) {
	s.t.Helper()
	for _, c := range decode[clients.List](s.get("/v1/docs/" + doc + "/clients")).Clients {
		line := fmt.Sprintf("%s %s %s v%d connected=%t canary=%t %s %s %s", c.Name, c.Protocol, c.Address, c.Version, c.Connected, c.Canary, c.Labels, c.Status, c.Reason)
		listed = append(listed, strings.Join(strings.Fields(line), " "))
	}
	return listed
}

func TestWhoRunsWhat(t *testing.T) {
	t.Parallel()
	s := start(t)
	old := s.put("shop/prod", "a: 1")
	s.put("shop/base", "b: 1")
	s.get(seataConfig + "getAll?namespace=shop&dataId=prod").is(200)
	s.get("/spring/shop/prod").is(200)
	s.get("/v1/watch?doc=shop/*", "Keelson-Client: poller").is(200)
	latest := s.do("POST "+rolloutOfProd, `{"content":"a: 2","labels":["name=web-1"],"threshold":2}`).is(200).field("version")
	s.get("/api/v1/apps/shop/base,prod").is(200)
	s.stream("view=shop/base,prod", s.admin, "Keelson-Client: web-1", "Keelson-Labels: zone=a")()
	s.stream("doc=shop/prod", s.admin, "Keelson-Client: web-2")()
	s.report(`{"view":"shop/base,prod","version":`+latest+`,"status":"rejected","reason":"odd"}`, s.admin, "Keelson-Client: web-1").is(200)
	s.report(`{"doc":"shop/prod","version":`+latest+`,"status":"applied"}`, s.admin, "Keelson-Client: web-2").is(200)

	// Tools and editors are not clients.
	s.get("/v1/config/shop/prod?stable", "Keelson-Client: tool").is(200)
	s.get("/v1/config/shop/prod?preview", "Keelson-Client: curious").is(200)
	s.get("/v1/docs/shop/prod", "Keelson-Client: editor").is(200)
	equal(t, "revision", s.lastRevision(), latest)

	// Nor is one that watches the namespace, but may not read this document.
	narrow, _ := s.token("reader", "shop/base")
	s.stream("doc=shop/*", narrow, "Keelson-Client: narrow")()
	s.send("GET /v1/config/shop/prod", "", narrow, "Keelson-Client: refused").is(403)

	equal(t, "clients", s.clients("shop/prod"), []string{
		"duic 127.0.0.1 v" + latest + " connected=false canary=false",
		"seata 127.0.0.1 v" + old + " connected=false canary=false",
		"spring 127.0.0.1 v" + old + " connected=false canary=false",
		"poller native 127.0.0.1 v" + old + " connected=false canary=false",
		"web-1 native 127.0.0.1 v" + latest + " connected=true canary=true zone=a rejected odd",
		"web-2 native 127.0.0.1 v" + latest + " connected=true canary=false applied",
	})
	s.get("/v1/docs/shop/base/clients").is(200, `"name":"narrow"`, `"node":"`+s.nodeID, `"incomplete":[]`)
	s.send("GET /v1/docs/shop/base/clients", "", narrow).is(403)

	var ofView []string
	for _, c := range decode[clients.List](s.get("/v1/config/shop/base,prod/clients")).Clients {
		if strings.HasPrefix(c.Name, "web-") {
			ofView = append(ofView, fmt.Sprint(c.Name, " ", c.Document, " ", c.Canary))
		}
	}
	equal(t, "clients of a view", ofView, []string{"web-1 shop/base false", "web-1 shop/prod true", "web-2 shop/prod false"})
	s.send("GET /v1/config/shop/base/clients", "", narrow).is(403)
	s.get("/v1/config/shop/base,prdo/clients").is(404, "shop/prdo")
	s.get("/v1/docs/shop/prdo/clients").is(404, "shop/prdo")
	s.do("DELETE /v1/docs/shop/base", "").is(200)
	s.get("/v1/docs/shop/base/clients").is(200, `"name":"narrow"`)
}

func TestAClientThatDescribesItselfBadlyIsToldHow(t *testing.T) {
	t.Parallel()
	s := start(t)
	s.put("shop/prod", "a: 1")
	s.get("/v1/config/shop/prod", "Keelson-Labels: canary").is(400, "KEY=VALUE")
	s.get("/v1/config/shop/prod", "Keelson-Labels: a="+strings.Repeat("x", 1024)).is(400, "1024")
	s.get("/v1/watch?doc=shop/prod", "Keelson-Client: "+strings.Repeat("x", 256)).is(400, "255")
	equal(t, "clients", s.clients("shop/prod"), nil)
}

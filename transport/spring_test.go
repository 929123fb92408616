package transport_test

import (
	"fmt"
	"strings"
	"testing"
)

func springEnvironment(name, profiles, label, version string, sources ...string) string {
	return fmt.Sprintf(`{"name":%q,"profiles":%s,"label":%s,"version":%q,"state":null,"propertySources":[%s]}`,
		name, profiles, label, version, strings.Join(sources, ","))
}

func TestSpringOrdersSources(t *testing.T) {
	t.Parallel()
	s := start(t)
	s.get("/spring/shop/prod").says(springEnvironment("shop", `["prod"]`, "null", "0"))
	versions := map[string]string{}
	for _, name := range []string{"application", "application-base", "application-prod", "cart", "shop", "shop-base", "shop-prod"} {
		namespace, profile, specific := strings.Cut(name, "-")
		if !specific {
			profile = "default"
		}
		versions[name] = s.put(namespace+"/"+profile+".yml", "from: "+name)
	}
	sources := func(names ...string) (listed []string) {
		for _, name := range names {
			listed = append(listed, fmt.Sprintf(`{"name":%q,"source":{"from":%[1]q}}`, name))
		}
		return listed
	}
	all, last := sources("shop-prod", "application-prod", "shop-base", "application-base", "shop", "application"), versions["shop-prod"]
	s.get("/spring/shop/base,prod", "Accept: application/vnd.spring-cloud.config-server.v2+json").
		says(springEnvironment("shop", `["base","prod"]`, "null", last, all...))
	s.get("/spring/shop/base%2Cprod/main").says(springEnvironment("shop", `["base","prod"]`, `"main"`, last, all...))
	s.get("/spring/shop/base,prod,base/master").says(springEnvironment("shop", `["base","prod"]`, `"master"`, last, all...))
	s.get("/spring/shop/default").says(springEnvironment("shop", `["default"]`, "null", versions["shop"], sources("shop", "application")...))
	s.get("/spring/shop,cart/pre-prod").says(springEnvironment("shop,cart", `["pre-prod"]`, "null", versions["shop"], sources("cart", "shop", "application")...))
	s.get("/spring/application/base").says(springEnvironment("application", `["base"]`, "null", versions["application-base"], sources("application-base", "application")...))

	version := s.do("DELETE /v1/docs/shop/default.yml", "").field("version")
	s.get("/spring/shop/default").says(springEnvironment("shop", `["default"]`, "null", version, sources("application")...))
}

func TestSpringFlattens(t *testing.T) {
	t.Parallel()
	s := start(t)
	version := s.put("shop/default", "n: 1.10\nt: true\nw: on\nz:\nl: []\nm: {}\ng: [[a], {p: '${n}'}]\nk: {'[a.b]': 北京}\n"+
		"---\nspring.config.activate.on-profile: prod\nn: 2\n")
	const base = `{"name":"shop (part 1)","source":{"n":1.10,"t":true,"w":"on","z":"","l":"","m":"","g[0][0]":"a","g[1].p":"${n}","k[a.b]":"北京"}}`
	s.get("/spring/shop/dev").says(springEnvironment("shop", `["dev"]`, "null", version, base))
	s.get("/spring/shop/prod").says(springEnvironment("shop", `["prod"]`, "null", version, `{"name":"shop (part 2)","source":{"`+onProfile+`":"prod","n":2}}`, base))

	version = s.put("cart/prod.properties", "log=1\nlog.db=2\nl[1]=b\nempty=")
	s.get("/spring/cart/prod").says(springEnvironment("cart", `["prod"]`, "null", version, `{"name":"cart-prod","source":{"log":"1","log.db":"2","l[1]":"b","empty":""}}`))
}

func TestSpringMergedFiles(t *testing.T) {
	t.Parallel()
	s := start(t)
	s.put("application/default", "db: {host: h1, port: 1}\ntags: [a, b]\ngone: x\n")
	s.put("web-shop/prod", "spring: {profiles: prod}\ndb: {host: h2}\ntags: [c]\ngone:\nurl: '${db.host}=${db.port}\\'\n")
	const asYAML = "db:\n  host: h2\n  port: 1\ntags:\n  - c\ngone: \"\"\nurl: h2=1\\\n"
	for file, want := range map[string][2]string{
		"web-shop-prod.json":                           {"application/json", `{"db":{"host":"h2","port":1},"tags":["c"],"gone":"","url":"h2=1\\"}`},
		"web-shop-prod.yml":                            {"text/plain", asYAML},
		"main/web-shop-base,prod.yaml":                 {"text/plain", asYAML},
		"web-shop-prod.properties":                     {"text/plain", "db.host: h2\ndb.port: 1\ntags[0]: c\ngone: \nurl: h2=1\\\\\n"},
		"web-shop-prod.json?resolvePlaceholders=false": {"application/json", `{"db":{"host":"h2","port":1},"tags":["c"],"gone":"","url":"${db.host}=${db.port}\\"}`},
	} {
		equal(t, file, s.get("/spring/"+file).says(want[1]).Header.Get("Content-Type"), want[0]+"; charset=utf-8")
	}
	s.do("DELETE /v1/docs/application/default", "").is(200)
	s.get("/spring/cart-prod.json").says(`{}`)
	s.put("cart/prod.properties", "spring.profiles=prod\nspring.main=x\na\\=b=c=d")
	s.get("/spring/cart-prod.properties").says("spring.main: x\na\\=b: c=d\n")
	s.put("cart/prod.properties", "spring.profiles.active=prod")
	s.get("/spring/cart-prod.properties").says("spring.profiles.active: prod\n")
}

func TestSpringSplitsAFilesNameByWhatExists(t *testing.T) {
	t.Parallel()
	s := start(t)
	s.put("order-service/default.yml", "base: 1")
	s.put("order-service/pre-prod.yml", "stage: pre-prod")
	s.put("order/default.yml", "other: 1")
	s.get("/spring/order-service.yml").says("base: 1\n")
	s.get("/spring/order-service-pre-prod.json").says(`{"base":1,"stage":"pre-prod"}`)
	s.get("/spring/order-service-prod.json").says(`{"base":1}`)
	s.get("/spring/order-prod.json").says(`{"other":1}`)
	// A new document of a shorter name does not take over.
	s.put("order/service-prod.yml", "other: 2")
	s.get("/spring/order-service-prod.json").says(`{"base":1}`)
	// What a caller may not read does not steer their request.
	outsider, _ := s.token("reader", "order")
	s.send("GET /spring/order-service.json", "", outsider).says(`{"other":1}`)
}

func TestSpringFollowsAGroupAsItChanges(t *testing.T) {
	t.Parallel()
	s := start(t)
	s.put("shop/db.properties", "from=db")
	s.put("shop/default.yml", "spring.profiles.group.prod: eu")
	s.get("/spring/shop/prod").is(200).hides("shop-db")
	held := s.get("/spring/shop/prod").field("version")
	s.put("shop/default.yml", "spring.profiles.group.prod: db")
	s.get("/spring/shop/prod?after="+held).is(200, `{"name":"shop-db","source":{"from":"db"}}`)
	s.put("shop/db.yml", "from: yaml")
	s.get("/spring/shop-prod.properties").is(200, "from: db")
	s.do("DELETE /v1/docs/shop/db.properties", "").is(200)
	s.get("/spring/shop-prod.properties").is(200, "from: yaml")
}

func TestSpringPlaceholders(t *testing.T) {
	t.Parallel()
	s := start(t)
	for text, want := range map[string]string{
		"${a}-${b}": "1-1", "${a:x}": "1", "${no:x:y}": "x:y", "${no:}": "", "${no:${a}}": "1", "${${name}}": "1", "${no:{x}}": "{x}",
		"${no}": "${no}", "${PATH}": "${PATH}", "${v}": "${v}", "${a": "${a",
	} {
		s.put("shop/prod.properties", "a=1\nb=${a}\nname=a\nv="+text)
		equal(t, text, s.get("/spring/shop-prod.json").is(200).field("v"), want)
	}
	doubling := "k0=x\n"
	for i := range 30 {
		doubling += fmt.Sprintf("k%d=${k%d}${k%[2]d}\n", i+1, i)
	}
	s.put("shop/prod.properties", doubling)
	s.get("/spring/shop-prod.json").is(422, "resolvePlaceholders=false")
	s.get("/spring/shop-prod.json?resolvePlaceholders=false").is(200)
}

func TestSpringRefuses(t *testing.T) {
	t.Parallel()
	s := start(t)
	s.put("shop/prod", "a: 1")
	for path, status := range map[string]int{
		"shop/prod/develop": 404, "develop/shop-prod.yml": 404, "shop/prod/main/file.txt": 404, "shop": 404, "cart.yml": 404, "shop-prod.xml": 404,
		"a(_)b/prod": 400, "shop/a,,b": 400, "shop/a%2Fb": 400, "shop-.yml": 400, "shop-prod.yml?resolvePlaceholders=maybe": 400,
	} {
		s.get("/spring/"+path).is(status, `"detail"`)
	}
	s.send("GET /spring/shop/prod", "", basic("admin", password)).is(200, `"a":1`)

	// The shared namespace takes a role of its own, as soon as it has a document.
	own, _ := s.token("reader", "shop")
	both, _ := s.token("reader", "shop", "application")
	s.send("GET /spring/shop/prod", "", own).is(200)
	s.put("application/default", "b: 2")
	s.send("GET /spring/shop/prod", "", own).is(403)
	s.send("GET /spring/shop/prod", "", strings.Replace(both, "Authorization: Bearer", "X-Config-Token:", 1)).is(200, `"b":2`)
	s.send("GET /spring/cart/prod/develop", "", both).is(403)
}

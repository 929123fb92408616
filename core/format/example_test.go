package format_test

import (
	"fmt"
	"log"

	"github.com/keelson-config/keelson/core/format"
)

func ExampleDocument_Set() {
	d, err := format.Parse(format.YAML, "db:\n  port: 5432  # the default\n")
	if err != nil {
		log.Fatal(err)
	}
	if d, err = d.Set("db.port", "6432"); err != nil {
		log.Fatal(err)
	}
	fmt.Print(d.Text())
	// Output:
	// db:
	//   port: 6432  # the default
}

func ExampleMerge() {
	var inputs []format.Input
	for _, file := range [][2]string{{"base.yml", "db: {host: localhost, port: 5432}"}, {"prod.properties", "db.host=db1"}} {
		d, err := format.Parse(format.ForName(file[0]), file[1])
		if err != nil {
			log.Fatal(err)
		}
		inputs = append(inputs, format.Input{Name: file[0], Document: d})
	}
	view, err := format.Merge(inputs, []string{"base", "prod"})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(view.Explain()[0].Input)
	text, err := view.Tree().Render(format.AsEnv)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Print(text)
	// Output:
	// prod.properties
	// DB_HOST=db1
	// DB_PORT=5432
}

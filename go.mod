module github.com/keelson-config/keelson

go 1.26

require (
	github.com/dustin/go-humanize v1.0.1
	github.com/syndtr/goleveldb v1.0.1-0.20220721030215-126854af5e6d
)

require github.com/golang/snappy v0.0.4 // indirect

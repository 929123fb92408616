module github.com/keelson-config/keelson

go 1.26

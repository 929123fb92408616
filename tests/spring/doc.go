// Package spring compares Keelson's /spring routes with a real Spring Cloud Config Server. It gives
// both the same generated repositories, and compares what a real Spring Boot client ends up with, and the merged files.
//
//	go test ./tests/spring -repositories 200 -seed 7
package spring

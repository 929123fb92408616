package main

import (
	"testing"

	"github.com/keelson-config/keelson/core/enginetest"
	"github.com/keelson-config/keelson/plugins/plugintest"
)

func TestConformance(t *testing.T) { enginetest.Run(t, plugintest.Build(t, ".")) }

package rangeio_test

import (
	"bytes"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	rangeio "github.com/rangeio/rangeio/bindings/go"
	fx "github.com/rangeio/rangeio/bindings/go/internal/fixture"
)

func TestDescriptorOfURLTakesCredentialsAgain(t *testing.T) {
	data := fx.Samples(30)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("Authorization") != "Bearer hush" {
			w.WriteHeader(http.StatusUnauthorized)
			return
		}
		http.ServeContent(w, r, "a.avro", time.Unix(1e9, 0), bytes.NewReader(data))
	}))
	defer server.Close()
	credentials := rangeio.WithOption("http_authorization", "Bearer hush")
	source := fx.Must(rangeio.From(server.URL+"/a.avro", credentials))
	fx.Equal(t, idsOf(t, source), fx.Span(0, 30))

	descriptor := fx.Must(source.Descriptor())
	fx.Equal(t, strings.Contains(descriptor, "hush"), false)
	reopened := fx.Must(rangeio.FromDescriptor(descriptor, nil))
	fx.Says(t, fx.Second(idsLeft(open(t, reopened))), "access denied")
	fx.Equal(t, idsOf(t, fx.Must(reopened.WithStoreOptions(credentials))), fx.Span(0, 30))
}

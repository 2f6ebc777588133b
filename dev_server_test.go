package belfry_test

import (
	"net/http"
	"net/http/httptest"
	"testing"

	"github.com/belfry/belfry"
	"github.com/belfry/belfry/internal/devapi"
	"github.com/belfry/belfry/internal/local"
	"github.com/belfry/belfry/internal/registry"
)

// serveDev answers for a data folder as `belfry dev` does, with one job and no worker.
func serveDev(t *testing.T, job string) (dataDir string) {
	t.Helper()
	r := ok(registry.New(belfry.Define(job, nothing)))
	backend, mux := local.Memory(r), http.NewServeMux()
	if err := r.Deploy(t.Context(), backend.Env()); err != nil {
		t.Fatal(err)
	}
	server := httptest.NewServer(mux)
	t.Cleanup(server.Close)
	dataDir = t.TempDir()
	token, _, err := devapi.Announce(dataDir, server.Listener.Addr().String())
	if err != nil {
		t.Fatal(err)
	}
	mux.Handle("/api/", devapi.Handler(backend.Store, backend.Queue, backend.Queue, token))
	return dataDir
}

func TestDevServerOverridesTheEnvironment(t *testing.T) {
	dataDir := serveDev(t, "mine")
	t.Setenv("BELFRY_DATA", serveDev(t, "other"))
	t.Setenv("BELFRY_STACK", "Production")
	// Should the stack win, the SDK refuses this profile before it makes any request.
	t.Setenv("AWS_PROFILE", "belfry-test-absent")

	run := ok(ok(belfry.Connect(t.Context(), belfry.DevServer(dataDir))).Enqueue(t.Context(), "mine", nil))

	seen := ok(ok(belfry.Connect(t.Context(), belfry.DevServer(dataDir))).Run(t.Context(), run.ID))
	equal(t, "the job, as another client sees it", seen.Job, "mine")
}

func TestDevServerSaysHowToStartOne(t *testing.T) {
	dataDir := t.TempDir()
	_, err := belfry.Connect(t.Context(), belfry.DevServer(dataDir))
	if err == nil {
		t.Fatal("connected to an empty folder")
	}
	contains(t, "the error", err.Error(), dataDir, "belfry dev")
}

func TestAsNamesWhoMadeAChange(t *testing.T) {
	client := ok(belfry.Connect(t.Context(), belfry.DevServer(serveDev(t, "job")), belfry.As("billing-api")))
	run := ok(client.Enqueue(t.Context(), "job", nil))
	equal(t, "the reason", ok(client.Cancel(t.Context(), run.ID)).Error, "cancelled by billing-api")
}

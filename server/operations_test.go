package server

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/health/grpc_health_v1"
	"google.golang.org/protobuf/proto"

	"github.com/sluice/sluice/client"
	"github.com/sluice/sluice/document"
	sluicev1 "github.com/sluice/sluice/gen/sluice/v1"
	"github.com/sluice/sluice/internal/storage/store"
)

func TestMetricsProbesAndLog(t *testing.T) {
	t.Parallel()
	log := new(logBuffer)
	f := startFixture(t, Options{Logger: log.logger()}, store.Limits{})
	f.teach("m")
	c := f.connect()
	_, err := c.Learn(t.Context(), "m", document.Labelled("confidential"), document.Labelled("confidential", "spam"))
	noError(t, err)
	_, err = c.ScoreBatch(t.Context(), "m", []document.Document{{Text: "confidential"}, {}, {ID: strings.Repeat("x", 999)}}, client.ScoreOptions{})
	noError(t, err)
	_, err = c.Models().UpdateModel(t.Context(), &sluicev1.UpdateModelRequest{Model: "m", RemoveLabels: []string{"confidential"}})
	wantStatus(t, err, codes.NotFound, "confidential")
	_, err = c.Import(t.Context(), "m", strings.NewReader("confidential, and no model"))
	wantStatus(t, err, codes.InvalidArgument, "model")
	if strings.Contains(log.String(), `"level":"ERROR"`) {
		t.Errorf("a caller's mistake was logged as the server's:\n%s", log)
	}

	_, metrics := f.request(http.MethodGet, "/metrics", "")
	for _, line := range []string{
		`sluice_examples_total{outcome="learned"} 41`, `sluice_examples_total{outcome="rejected"} 1`,
		`sluice_documents_total{outcome="scored"} 2`, `sluice_documents_total{outcome="rejected"} 1`,
		`sluice_request_seconds_count{operation="learn"} 2`, `sluice_model_examples{model="m"} 41`, `sluice_model_scored_total{model="m"} 2`,
		`sluice_model_recent_accuracy{model="m"} 0.`, `sluice_model_drifting{model="m"} 0`, "sluice_ready 1",
		`grpc_server_handled_total{grpc_code="NotFound",grpc_method="UpdateModel"`,
	} {
		if !strings.Contains(metrics, "\n"+line) {
			t.Errorf("the metrics lack %s", line)
		}
	}
	if text := log.String(); !strings.Contains(text, "UpdateModel") || strings.Contains(text+metrics, "confidential") {
		t.Errorf("the log should name the call, and nothing should quote it:\n%s", text)
	}
	for path, want := range map[string]int{"/healthz": 200, "/readyz": 200, "/debug/pprof/": 404} {
		if code, _ := f.request(http.MethodGet, path, ""); code != want {
			t.Errorf("%s: %d", path, code)
		}
	}
	f.drain()
	if code, _ := f.request(http.MethodGet, "/readyz", ""); code != http.StatusServiceUnavailable {
		t.Errorf("/readyz while draining: %d", code)
	}
}

func TestEveryServiceHasAHealthStatus(t *testing.T) {
	t.Parallel()
	f := startFixture(t, Options{}, store.Limits{})
	for method := range f.newWebCalls().handlers {
		service := strings.Split(method, "/")[1]
		if _, err := f.health.Check(t.Context(), &grpc_health_v1.HealthCheckRequest{Service: service}); err != nil {
			t.Errorf("%s: %v", service, err)
		}
	}
}

func TestShutdownAnswersAllThatItApplies(t *testing.T) {
	t.Parallel()
	f := startFixture(t, Options{}, store.Limits{})
	f.teach("m")
	watch, err := grpc_health_v1.NewHealthClient(f.dial()).Watch(t.Context(), &grpc_health_v1.HealthCheckRequest{})
	noError(t, err)
	if health, err := watch.Recv(); health.GetStatus() != grpc_health_v1.HealthCheckResponse_SERVING {
		t.Errorf("got %v, %v", health, err)
	}
	stream, err := f.classifier().Learn(t.Context())
	noError(t, err)
	go func() {
		request := &sluicev1.LearnRequest{Model: "m", Examples: slices.Repeat([]*sluicev1.Example{protoExample("hi", "ham")}, 7)}
		for err := error(nil); err == nil; {
			err = stream.Send(request)
		}
	}()

	stopped, acknowledged := make(chan error), 0
	for {
		ack, err := stream.Recv()
		if err != nil {
			wantStatus(t, err, codes.Unavailable, "shutting down")
			break
		}
		if acknowledged += int(ack.Learned); acknowledged == 700 {
			go func() { stopped <- f.Shutdown(t.Context()) }()
		}
	}
	noError(t, <-stopped)
	if learned := f.examplesOf("m") - 40; learned != acknowledged {
		t.Errorf("%d examples were learned and %d acknowledged", learned, acknowledged)
	}
}

func TestShutdownCutsOffAtItsDeadline(t *testing.T) {
	t.Parallel()
	f := startFixture(t, Options{}, store.Limits{})
	stalled, err := sluicev1.NewModelServiceClient(f.dial()).ImportModel(t.Context())
	noError(t, err)
	eventually(t, "the import has begun", func() bool { return f.calls.count.Load() == 1 })
	ctx, cancel := context.WithTimeout(t.Context(), 20*time.Millisecond)
	defer cancel()
	if err := f.Shutdown(ctx); !errors.Is(err, context.DeadlineExceeded) {
		t.Errorf("got %v", err)
	}
	wantStatus(t, stalled.RecvMsg(new(sluicev1.ImportModelResponse)), codes.Unavailable, "")
}

func TestAModelsLifeOverTheAPI(t *testing.T) {
	t.Parallel()
	f := startFixture(t, Options{}, store.Limits{RequestBytes: 64 << 10})
	c, ctx := f.connect(), t.Context()
	models := c.Models()
	get := func(name string) *sluicev1.Model {
		response, err := models.GetModel(ctx, &sluicev1.GetModelRequest{Model: name, WithDigest: true})
		noError(t, err)
		return response.Model
	}
	create := &sluicev1.CreateModelRequest{Model: "m", Settings: &sluicev1.Settings{Preset: "tfidf", Bits: new(uint32(16))}}
	_, err := models.CreateModel(ctx, create)
	noError(t, err)
	_, err = models.CreateModel(ctx, create)
	wantStatus(t, err, codes.AlreadyExists, "m")
	_, err = c.Learn(ctx, "m", syntheticExamples(5000)...)
	noError(t, err)
	_, err = models.TagModel(ctx, &sluicev1.TagModelRequest{Model: "m", Name: "good"})
	noError(t, err)
	good := get("m")
	if good.Examples != 5000 || good.Buckets != 1<<16 || good.Settings.Tf != "sublinear" || len(good.Labels) != 2 || good.Overall.Accuracy < 0.9 {
		t.Errorf("got %v", good)
	}

	_, err = models.UpdateModel(ctx, &sluicev1.UpdateModelRequest{Model: "m", RenameLabels: map[string]string{"spam": "junk"}})
	noError(t, err)
	var file bytes.Buffer
	noError(t, c.Export(ctx, "m@good", &file, client.ExportOptions{Form: sluicev1.ExportForm_EXPORT_FORM_WHOLE}))
	if _, err := c.Import(ctx, "cut", bytes.NewReader(file.Bytes()[:file.Len()/2])); err == nil {
		t.Error("half of a file was imported")
	}
	_, err = c.Import(ctx, "copy", &file)
	noError(t, err)
	if renamed, imported := get("m"), get("copy"); renamed.Labels[0].Name != "junk" || imported.Digest != good.Digest || !proto.Equal(imported.Settings, good.Settings) {
		t.Errorf("got %v and %v", renamed.Labels, imported)
	}

	rolledBack, err := models.RollbackModel(ctx, &sluicev1.RollbackModelRequest{Model: "m", Name: "good"})
	noError(t, err)
	if get("m").Digest != good.Digest || get("m@" + rolledBack.Undo).Labels[0].Name != "junk" {
		t.Error("the rollback did not swap the two states")
	}
	_, err = models.DeleteTag(ctx, &sluicev1.DeleteTagRequest{Model: "m", Name: "good"})
	noError(t, err)
	_, err = c.Score(ctx, "m@good", document.Document{})
	wantStatus(t, err, codes.NotFound, "good")
	_, err = models.DeleteModel(ctx, &sluicev1.DeleteModelRequest{Model: "m"})
	noError(t, err)
	if list, err := models.ListModels(ctx, &sluicev1.ListModelsRequest{}); err != nil || len(list.Models) != 1 || list.Models[0].Examples != 5000 {
		t.Errorf("got %v, %v", list, err)
	}
}

func TestMetricsTellTheFiguresApart(t *testing.T) {
	t.Parallel()
	f := startFixture(t, Options{}, store.Limits{})
	f.teach("m")
	f.teach("m")
	c := f.connect()
	_, err := c.ScoreBatch(t.Context(), "m", []document.Document{
		{Text: "a prize"}, {Text: "lunch", Fields: []document.Field{document.Category("room", "7")}},
	}, client.ScoreOptions{})
	noError(t, err)

	d, err := f.store.Get(t.Context(), "m", false)
	noError(t, err)
	_, metrics := f.request(http.MethodGet, "/metrics", "")
	for name, want := range map[string]float64{
		"repeats": 40, "unknown_inputs_total": 1, "missing_inputs_total": 0, "picked": 0, "drift_events": 0, "recent_baseline": 0.5,
		"recent_balanced_accuracy": d.Info.Recent.BalancedAccuracy, "recent_auc": *d.Info.Recent.AUC,
		"recent_novel_accuracy": d.Info.RecentNovel.Accuracy, "recent_near_copies": float64(d.Info.RecentNearCopies.Examples) / 40,
	} {
		if line := fmt.Sprintf("\nsluice_model_%s{model=\"m\"} %v\n", name, want); !strings.Contains(metrics, line) {
			t.Errorf("the metrics lack %q", line)
		}
	}
}

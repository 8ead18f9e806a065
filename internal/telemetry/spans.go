package telemetry

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"net/http"
	"os"
	"strings"
	"time"

	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/codes"
	"go.opentelemetry.io/otel/exporters/otlp/otlptrace/otlptracehttp"
	"go.opentelemetry.io/otel/propagation"
	"go.opentelemetry.io/otel/sdk/resource"
	sdk "go.opentelemetry.io/otel/sdk/trace"
	otel "go.opentelemetry.io/otel/trace"

	"example.com/callscript/actions/httpcall"
	"example.com/callscript/trace"
)

// Spans exports runs, actions and attempts. Those of actions and attempts are
// made from the masked trace when a run ends, so they can hold no secret.
type Spans struct {
	provider *sdk.TracerProvider
	tracer   otel.Tracer
}

// NewSpans returns nil unless the standard OTEL_ variables ask for OTLP.
func NewSpans(ctx context.Context) (*Spans, error) {
	exporterName := os.Getenv("OTEL_TRACES_EXPORTER")
	wanted := exporterName != "" || os.Getenv("OTEL_EXPORTER_OTLP_ENDPOINT")+os.Getenv("OTEL_EXPORTER_OTLP_TRACES_ENDPOINT") != ""
	if !wanted || exporterName == "none" || strings.EqualFold(os.Getenv("OTEL_SDK_DISABLED"), "true") {
		return nil, nil
	}
	if protocol := cmp.Or(os.Getenv("OTEL_EXPORTER_OTLP_TRACES_PROTOCOL"), os.Getenv("OTEL_EXPORTER_OTLP_PROTOCOL")); protocol == "grpc" || cmp.Or(exporterName, "otlp") != "otlp" {
		return nil, errors.New("spans can be exported only as OTLP over HTTP; see the OTEL_ variables")
	}
	exporter, err := otlptracehttp.New(ctx)
	if err != nil {
		return nil, err
	}
	service, err := resource.New(ctx, resource.WithAttributes(attribute.String("service.name", "callscript")), resource.WithFromEnv())
	if err != nil {
		return nil, err
	}
	provider := sdk.NewTracerProvider(sdk.WithBatcher(exporter), sdk.WithResource(service), sdk.WithIDGenerator(ids{}))
	return &Spans{provider, provider.Tracer("callscript")}, nil
}

// Close exports what waits.
func (s *Spans) Close() error {
	ctx, cancel := context.WithTimeout(context.Background(), 5*time.Second)
	defer cancel()
	return s.provider.Shutdown(ctx)
}

// ids gives an attempt's span the id that its traceparent header has announced.
type ids struct{}

type announcedKey struct{}

func (i ids) NewIDs(ctx context.Context) (traceID otel.TraceID, _ otel.SpanID) {
	_, _ = rand.Read(traceID[:]) // it never fails
	return traceID, i.NewSpanID(ctx, traceID)
}

func (ids) NewSpanID(ctx context.Context, _ otel.TraceID) otel.SpanID {
	id, _ := ctx.Value(announcedKey{}).(otel.SpanID)
	if !id.IsValid() {
		_, _ = rand.Read(id[:])
	}
	return id
}

// Begin starts a run's span, under the traceparent in header, and returns the
// context to run in. Call end with the run's trace.
func (s *Spans) Begin(ctx context.Context, script string, header http.Header) (_ context.Context, end func(*trace.Trace)) {
	parent := propagation.TraceContext{}.Extract(context.Background(), propagation.HeaderCarrier(header))
	parent, span := s.tracer.Start(parent, "run "+script, otel.WithSpanKind(otel.SpanKindServer))
	own := span.SpanContext()
	ctx = httpcall.WithTraceParent(ctx, func() string {
		return fmt.Sprintf("00-%s-%s-%s", own.TraceID(), ids{}.NewSpanID(parent, own.TraceID()), own.TraceFlags())
	})
	return ctx, func(t *trace.Trace) {
		defer span.End()
		span.SetAttributes(attribute.String("callscript.script", script), attribute.String("callscript.run.id", t.ID))
		if t.Error.IsFailure() {
			span.SetStatus(codes.Error, t.Error.Error())
		}
		for i := 0; span.IsRecording() && i < len(t.Steps); i++ {
			if step := &t.Steps[i]; !step.IsLog() {
				s.addAction(parent, step, t.StartedAt.Add(time.Duration(step.Start)))
			}
		}
	}
}

func (s *Spans) addAction(ctx context.Context, step *trace.Step, start time.Time) {
	ctx, span := s.tracer.Start(ctx, step.Caption, otel.WithTimestamp(start),
		otel.WithAttributes(attribute.String("callscript.action", step.Action), attribute.String("callscript.branch", step.Branch)))
	if step.Failed() {
		span.SetStatus(codes.Error, step.Branch)
	}
	for i, attempt := range step.Attempts {
		var announced otel.SpanID
		if fields := strings.Split(http.Header(attempt.Headers).Get("Traceparent"), "-"); len(fields) == 4 {
			announced, _ = otel.SpanIDFromHex(fields[2])
		}
		began := start.Add(time.Duration(attempt.Start))
		_, try := s.tracer.Start(context.WithValue(ctx, announcedKey{}, announced), attempt.Method, otel.WithTimestamp(began), otel.WithSpanKind(otel.SpanKindClient),
			otel.WithAttributes(attribute.String("http.request.method", attempt.Method), attribute.String("url.full", attempt.URL), attribute.Int("http.request.resend_count", i)))
		if attempt.Status != 0 {
			try.SetAttributes(attribute.Int("http.response.status_code", attempt.Status))
		}
		if attempt.Error != "" || attempt.Status >= http.StatusBadRequest {
			try.SetStatus(codes.Error, attempt.Error)
		}
		try.End(otel.WithTimestamp(began.Add(time.Duration(attempt.Duration))))
	}
	span.End(otel.WithTimestamp(start.Add(time.Duration(step.Duration))))
}

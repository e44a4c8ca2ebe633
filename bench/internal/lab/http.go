package lab

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"strings"

	"github.com/prometheus/common/expfmt"
	prometheus "github.com/prometheus/common/model"
)

var web = &http.Client{Transport: &http.Transport{MaxIdleConnsPerHost: 64}}

// Call makes an HTTP request, a POST of JSON unless body is empty, and returns
// the answer. Any status but 200 is an error.
func (s *Server) Call(ctx context.Context, path, body string) (string, error) {
	method := http.MethodPost
	if body == "" {
		method = http.MethodGet
	}
	request, err := http.NewRequestWithContext(ctx, method, "http://"+s.HTTP+path, strings.NewReader(body))
	if err != nil {
		return "", err
	}
	request.Header.Set("Content-Type", "application/json")
	response, err := web.Do(request)
	if err != nil {
		return "", err
	}
	defer response.Body.Close()
	answer, err := io.ReadAll(response.Body)
	if err == nil && response.StatusCode != http.StatusOK {
		err = fmt.Errorf("%s %s: %s: %s", method, path, response.Status, answer)
	}
	return string(answer), err
}

// Metric returns the sum of a Prometheus metric over its labels.
func (s *Server) Metric(ctx context.Context, name string) (float64, error) {
	page, err := s.Call(ctx, "/metrics", "")
	if err != nil {
		return 0, err
	}
	parser := expfmt.NewTextParser(prometheus.UTF8Validation)
	families, err := parser.TextToMetricFamilies(strings.NewReader(page))
	if err != nil {
		return 0, err
	}
	if families[name] == nil {
		return 0, fmt.Errorf("the server has no metric %s", name)
	}
	sum := 0.0
	for _, metric := range families[name].Metric {
		sum += metric.GetCounter().GetValue() + metric.GetGauge().GetValue()
	}
	return sum, nil
}

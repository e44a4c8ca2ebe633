package sluice.client;

import com.google.gson.Gson;
import com.google.protobuf.ByteString;
import com.google.protobuf.InvalidProtocolBufferException;
import com.google.protobuf.util.JsonFormat;
import io.grpc.TlsChannelCredentials;
import java.io.BufferedReader;
import java.io.File;
import java.io.IOException;
import java.io.InputStream;
import java.io.InputStreamReader;
import java.io.UncheckedIOException;
import java.net.Socket;
import java.nio.charset.StandardCharsets;
import java.nio.file.Path;
import java.time.Duration;
import java.time.OffsetDateTime;
import java.util.Base64;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Consumer;
import java.util.stream.Stream;
import sluice.v1.AuditRequest;
import sluice.v1.ChallengeRequest;
import sluice.v1.CompareRequest;
import sluice.v1.Document;
import sluice.v1.Example;
import sluice.v1.FeedbackItem;
import sluice.v1.FeedbackResponse;
import sluice.v1.Field;
import sluice.v1.ForgetRequest;
import sluice.v1.Names;
import sluice.v1.Prediction;
import sluice.v1.PromoteRequest;
import sluice.v1.RebuildRequest;
import sluice.v1.SampleHistoryRequest;

/** Runs the conformance suite's commands. */
public final class Driver {
  private static final Gson JSON = new Gson();

  private record Command(
      String op, String address, boolean tls, String ca, String cert, String key, String token, long retryMs,
      String model, int port, boolean lone, long timeoutMs, String producer, long sequence, int top, boolean explain,
      String against, boolean remember, int next, String method, String other) {}

  private record Item(
      String id, String text, int repeat, String bytes, String mail, Map<String, Object> fields,
      Map<String, String> times, Map<String, String> categories, Map<String, String> urls, Map<String, String> ips,
      String user, List<Float> vector, List<String> labels, Double weight, boolean correction) {}

  private Driver() {}

  public static void main(String[] arguments) throws IOException {
    SluiceClient client = null;
    for (String line : (Iterable<String>) lines(System.in)::iterator) {
      Command command = JSON.fromJson(line, Command.class);
      if (command.op().equals("connect")) {
        given(client, SluiceClient::close);
        client = connect(command);
      } else {
        call(client, command);
      }
    }
    given(client, SluiceClient::close);
  }

  private static SluiceClient connect(Command command) throws IOException {
    var builder = SluiceClient.builder(command.address()).token(command.token());
    if (command.cert() != null) {
      var tls = TlsChannelCredentials.newBuilder().trustManager(new File(command.ca()));
      builder.credentials(tls.keyManager(new File(command.cert()), new File(command.key())).build());
    } else if (command.ca() != null) {
      builder.tls(Path.of(command.ca()));
    } else if (command.tls()) {
      builder.tls();
    }
    return builder.retryFor(Duration.ofMillis(command.retryMs())).build();
  }

  private static void call(SluiceClient client, Command command) throws IOException {
    Map<String, Object> done = new HashMap<>();
    AtomicInteger taken = new AtomicInteger();
    Optional<LearnSummary> summary = Optional.empty();
    Duration timeout = command.timeoutMs() == 0 ? null : Duration.ofMillis(command.timeoutMs());
    try (Socket socket = new Socket("127.0.0.1", command.port())) {
      Stream<Example> examples =
          lines(socket.getInputStream()).peek(line -> taken.incrementAndGet()).map(Driver::parse);
      if (command.op().equals("learn")) {
        summary = Optional.of(learn(client, command, examples, LearnOptions.DEFAULTS.withTimeout(timeout)));
      } else if (command.op().equals("review")) {
        client.inbox().review(command.model(), command.next()).getItemsList().forEach(i -> emit(i.getPrediction()));
      } else if (command.op().equals("history")) {
        done.put("learned", history(client.history(), command, examples.toList()));
      } else if (!command.op().equals("score")) {
        done.putAll(feedback(client.inbox(), command, examples.toList()));
      } else {
        score(client, command, examples.map(Example::getDocument), ScoreOptions.DEFAULTS.withTimeout(timeout));
      }
    } catch (SluiceException e) {
      summary = e.summary();
      done.putAll(Map.of("error", e.code(), "message", e.getMessage()));
      done.put("unknown", e instanceof OutcomeUnknownException);
    }
    summary.ifPresent(counts -> done.putAll(Map.of("learned", counts.learned(), "duplicates", counts.duplicates())));
    done.put("taken", taken.get());
    emit("done", JSON.toJson(done));
  }

  private static LearnSummary learn(SluiceClient client, Command command, Stream<Example> examples, LearnOptions base) {
    if (command.lone()) {
      return client.learn(command.model(), examples.findFirst().orElseThrow());
    }
    LearnOptions options = base.onRejected(rejection -> emit("rejected", JSON.toJson(rejection)));
    if (command.producer() != null) {
      options = options.resuming(command.producer(), Math.max(1, command.sequence()));
    }
    return client.learn(command.model(), examples::iterator, options);
  }

  private static void score(SluiceClient client, Command command, Stream<Document> documents, ScoreOptions base) {
    ScoreOptions options = base.withTop(command.top()).withExplain(command.explain()).withRemember(command.remember())
        .withAgainst(Optional.ofNullable(command.against()).orElse(""));
    if (command.lone()) {
      emit(client.score(command.model(), documents.findFirst().orElseThrow(), options));
    } else {
      client.score(command.model(), documents::iterator, options).forEach(Driver::emit);
    }
  }

  private static Map<String, Object> feedback(Inbox inbox, Command command, List<Example> examples) {
    List<FeedbackItem> items =
        examples.stream()
            .map(e -> FeedbackItem.newBuilder().setId(e.getDocument().getId()).addAllLabels(e.getLabelsList()).build())
            .toList();
    FeedbackResponse response =
        command.op().equals("retract")
            ? inbox.retract(command.model(), items.stream().map(FeedbackItem::getId).toList())
            : inbox.feedback(command.model(), items);
    response.getRejectedList().forEach(each ->
        emit("rejected", JSON.toJson(new Rejection(each.getIndex(), each.getCode(), each.getReason()))));
    int changed = response.getLearned() + response.getCorrected() + response.getRetracted();
    return Map.of("learned", changed, "duplicates", response.getDuplicates());
  }

  private static long history(History history, Command command, List<Example> examples) {
    String model = command.model();
    List<String> ids = examples.stream().map(e -> e.getDocument().getId()).toList();
    return switch (command.method()) {
      case "forget" -> history.forget(
          ForgetRequest.newBuilder().setModel(model).setIds(Names.newBuilder().addAllAnyOf(ids)).build()).getExamples();
      case "rebuild" ->
          history.rebuild(RebuildRequest.newBuilder().setModel(model).setNewModel(command.other()).build())
              .getModel().getExamples();
      case "sampleHistory" ->
          history.sampleHistory(SampleHistoryRequest.newBuilder().setModel(model).build()).getExamplesCount();
      case "audit" -> history.audit(AuditRequest.newBuilder().setModel(model).build()).getJudged();
      case "challenge" ->
          history.challenge(ChallengeRequest.newBuilder().setModel(model).build())
              .getModel().getHistory().getChallenger().getExamples();
      case "promote" ->
          history.promote(PromoteRequest.newBuilder().setModel(model).build()).getUndo().isEmpty() ? 0 : 1;
      default ->
          history.compare(
                  CompareRequest.newBuilder().setModel(model).setOther(command.other())
                      .addAllExamples(examples).build())
              .getComparison().getExamples();
    };
  }

  private static Example parse(String line) {
    Item item = JSON.fromJson(line, Item.class);
    Example.Builder example = Example.newBuilder().setCorrection(item.correction());
    Document.Builder document = example.getDocumentBuilder();
    given(item.id(), document::setId);
    given(item.text(), text -> document.setText(text.repeat(Math.max(1, item.repeat()))));
    given(item.bytes(), bytes -> document.setRawText(ByteString.copyFrom(Base64.getDecoder().decode(bytes))));
    given(item.mail(), mail -> document.setMail(ByteString.copyFrom(Base64.getDecoder().decode(mail))));
    given(item.fields(), fields -> fields.forEach((name, value) -> {
      Field.Builder field = Field.newBuilder().setName(name);
      document.addFields(value instanceof Double number ? field.setNumber(number) : field.setText((String) value));
    }));
    given(item.times(), times ->
        times.forEach((name, value) -> document.addFields(Items.time(name, OffsetDateTime.parse(value).toInstant()))));
    given(item.categories(), categories ->
        categories.forEach((name, value) -> document.addFields(Field.newBuilder().setName(name).setCategory(value))));
    given(item.urls(), urls ->
        urls.forEach((name, value) -> document.addFields(Field.newBuilder().setName(name).setUrl(value))));
    given(item.ips(), ips ->
        ips.forEach((name, value) -> document.addFields(Field.newBuilder().setName(name).setIp(value))));
    given(item.user(), document::setUser);
    given(item.vector(), document::addAllVector);
    given(item.labels(), example::addAllLabels);
    given(item.weight(), example::setWeight);
    return example.build();
  }

  private static <T> void given(T value, Consumer<T> use) {
    Optional.ofNullable(value).ifPresent(use);
  }

  private static Stream<String> lines(InputStream input) {
    return new BufferedReader(new InputStreamReader(input, StandardCharsets.UTF_8)).lines();
  }

  private static void emit(Prediction prediction) {
    try {
      emit("prediction", JsonFormat.printer().omittingInsignificantWhitespace().print(prediction));
    } catch (InvalidProtocolBufferException e) {
      throw new UncheckedIOException(e);
    }
  }

  private static void emit(String kind, String json) {
    System.out.writeBytes(("{\"" + kind + "\":" + json + "}\n").getBytes(StandardCharsets.UTF_8));
  }
}

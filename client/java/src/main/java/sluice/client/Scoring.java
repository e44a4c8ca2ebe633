package sluice.client;

import io.grpc.stub.StreamObserver;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Collections;
import java.util.Iterator;
import java.util.List;
import java.util.Spliterators;
import java.util.function.Consumer;
import java.util.stream.Stream;
import java.util.stream.StreamSupport;
import sluice.v1.Document;
import sluice.v1.Prediction;
import sluice.v1.ScoreRequest;
import sluice.v1.ScoreResponse;

/** One score call, as the source of a stream of predictions. */
final class Scoring extends Spliterators.AbstractSpliterator<Prediction>
    implements Exchange.Protocol<Document, ScoreRequest, ScoreResponse> {
  private final Connection connection;
  private final ScoreRequest template;
  private final Patience patience;
  private final Exchange<Document, ScoreRequest, ScoreResponse> exchange;
  private Iterator<Prediction> ready = Collections.emptyIterator();
  private boolean finished;

  Scoring(Connection connection, String model, ScoreOptions options) {
    super(Long.MAX_VALUE, ORDERED | NONNULL);
    this.connection = connection;
    template = options.template.toBuilder().setModel(model).build();
    patience = connection.patience(options.timeout);
    Sizes sizes = connection.connect(patience);
    // Long lists of scores and explanations make a response far larger than its request.
    int batch = sizes.batch() / (template.getExplain() ? 8 : 1);
    sizes = new Sizes(batch, sizes.overhead() + 16L * template.getTop(), sizes.largestItem());
    exchange = new Exchange<>(new Window<>(sizes, Items::wellFormed, Scoring::blank), this, patience);
  }

  Stream<Prediction> start(Iterable<Document> source) {
    if (source instanceof Collection<Document> inMemory) {
      exchange.draw(inMemory);
    } else {
      Connection.background(() -> exchange.fill(source));
    }
    return StreamSupport.stream(this, false).onClose(exchange::close);
  }

  @Override
  public boolean tryAdvance(Consumer<? super Prediction> action) {
    try {
      while (!ready.hasNext()) {
        var answer = finished ? null : exchange.next();
        if (answer == null) {
          finished = true;
          return false;
        }
        ready = predictions(answer.batch(), answer.response()).iterator();
      }
      action.accept(ready.next());
      return true;
    } catch (RuntimeException e) {
      exchange.close();
      throw e;
    }
  }

  @Override
  public StreamObserver<ScoreRequest> open(StreamObserver<ScoreResponse> responses) {
    return connection.classifier(patience).score(responses);
  }

  @Override
  public ScoreRequest request(Window.Batch<Document> batch) {
    return template.toBuilder().addAllDocuments(batch.items()).build();
  }

  private static List<Prediction> predictions(Window.Batch<Document> batch, ScoreResponse response) {
    List<Prediction> predictions = new ArrayList<>(response.getPredictionsList());
    batch.unsendable().forEach((i, error) ->
        predictions.set(i, Prediction.newBuilder().setId(batch.items().get(i).getId()).setError(error).build()));
    return predictions;
  }

  private static Document blank(Document unsendable) {
    String id = unsendable == null ? "" : unsendable.getId();
    return Document.newBuilder().setId(id.substring(0, Math.min(id.length(), 256))).build();
  }
}

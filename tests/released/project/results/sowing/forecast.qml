<!DOCTYPE qgis PUBLIC 'http://mrcc.com/qgis.dtd' 'SYSTEM'>
<qgis version="3.44.7-Solothurn" minScale="1e+08" autoRefreshMode="Disabled" styleCategories="AllStyleCategories" maxScale="0" autoRefreshTime="0" hasScaleBasedVisibilityFlag="0">
  <flags>
    <Identifiable>1</Identifiable>
    <Removable>1</Removable>
    <Searchable>1</Searchable>
    <Private>0</Private>
  </flags>
  <temporal bandNumber="1" mode="3" enabled="1" fetchMode="0">
    <ranges>
      <range band="1" includeBeginning="1" end="2024-04-11T23:59:59Z" includeEnd="1" begin="2024-04-11T00:00:01Z"/>
      <range band="2" includeBeginning="1" end="2024-04-12T23:59:59Z" includeEnd="1" begin="2024-04-12T00:00:01Z"/>
      <range band="3" includeBeginning="1" end="2024-04-13T23:59:59Z" includeEnd="1" begin="2024-04-13T00:00:01Z"/>
      <range band="4" includeBeginning="1" end="2024-04-14T23:59:59Z" includeEnd="1" begin="2024-04-14T00:00:01Z"/>
      <range band="5" includeBeginning="1" end="2024-04-15T23:59:59Z" includeEnd="1" begin="2024-04-15T00:00:01Z"/>
    </ranges>
  </temporal>
  <elevation band="1" mode="RepresentsElevationSurface" enabled="0" zoffset="0" zscale="1" symbology="Line">
    <data-defined-properties>
      <Option type="Map">
        <Option type="QString" value="" name="name"/>
        <Option name="properties"/>
        <Option type="QString" value="collection" name="type"/>
      </Option>
    </data-defined-properties>
    <profileLineSymbol>
      <symbol type="line" force_rhr="0" clip_to_extent="1" alpha="1" name="" is_animated="0" frame_rate="10">
        <data_defined_properties>
          <Option type="Map">
            <Option type="QString" value="" name="name"/>
            <Option name="properties"/>
            <Option type="QString" value="collection" name="type"/>
          </Option>
        </data_defined_properties>
        <layer id="{e4333231-7105-42ec-92fc-ec1c735c5244}" enabled="1" class="SimpleLine" locked="0" pass="0">
          <Option type="Map">
            <Option type="QString" value="0" name="align_dash_pattern"/>
            <Option type="QString" value="square" name="capstyle"/>
            <Option type="QString" value="5;2" name="customdash"/>
            <Option type="QString" value="3x:0,0,0,0,0,0" name="customdash_map_unit_scale"/>
            <Option type="QString" value="MM" name="customdash_unit"/>
            <Option type="QString" value="0" name="dash_pattern_offset"/>
            <Option type="QString" value="3x:0,0,0,0,0,0" name="dash_pattern_offset_map_unit_scale"/>
            <Option type="QString" value="MM" name="dash_pattern_offset_unit"/>
            <Option type="QString" value="0" name="draw_inside_polygon"/>
            <Option type="QString" value="bevel" name="joinstyle"/>
            <Option type="QString" value="164,113,88,255,rgb:0.6431373,0.4431373,0.345098,1" name="line_color"/>
            <Option type="QString" value="solid" name="line_style"/>
            <Option type="QString" value="0.6" name="line_width"/>
            <Option type="QString" value="MM" name="line_width_unit"/>
            <Option type="QString" value="0" name="offset"/>
            <Option type="QString" value="3x:0,0,0,0,0,0" name="offset_map_unit_scale"/>
            <Option type="QString" value="MM" name="offset_unit"/>
            <Option type="QString" value="0" name="ring_filter"/>
            <Option type="QString" value="0" name="trim_distance_end"/>
            <Option type="QString" value="3x:0,0,0,0,0,0" name="trim_distance_end_map_unit_scale"/>
            <Option type="QString" value="MM" name="trim_distance_end_unit"/>
            <Option type="QString" value="0" name="trim_distance_start"/>
            <Option type="QString" value="3x:0,0,0,0,0,0" name="trim_distance_start_map_unit_scale"/>
            <Option type="QString" value="MM" name="trim_distance_start_unit"/>
            <Option type="QString" value="0" name="tweak_dash_pattern_on_corners"/>
            <Option type="QString" value="0" name="use_custom_dash"/>
            <Option type="QString" value="3x:0,0,0,0,0,0" name="width_map_unit_scale"/>
          </Option>
          <data_defined_properties>
            <Option type="Map">
              <Option type="QString" value="" name="name"/>
              <Option name="properties"/>
              <Option type="QString" value="collection" name="type"/>
            </Option>
          </data_defined_properties>
        </layer>
      </symbol>
    </profileLineSymbol>
    <profileFillSymbol>
      <symbol type="fill" force_rhr="0" clip_to_extent="1" alpha="1" name="" is_animated="0" frame_rate="10">
        <data_defined_properties>
          <Option type="Map">
            <Option type="QString" value="" name="name"/>
            <Option name="properties"/>
            <Option type="QString" value="collection" name="type"/>
          </Option>
        </data_defined_properties>
        <layer id="{2a53dff4-972b-4111-8826-5d2718fcee82}" enabled="1" class="SimpleFill" locked="0" pass="0">
          <Option type="Map">
            <Option type="QString" value="3x:0,0,0,0,0,0" name="border_width_map_unit_scale"/>
            <Option type="QString" value="164,113,88,255,rgb:0.6431373,0.4431373,0.345098,1" name="color"/>
            <Option type="QString" value="bevel" name="joinstyle"/>
            <Option type="QString" value="0,0" name="offset"/>
            <Option type="QString" value="3x:0,0,0,0,0,0" name="offset_map_unit_scale"/>
            <Option type="QString" value="MM" name="offset_unit"/>
            <Option type="QString" value="35,35,35,255,rgb:0.1372549,0.1372549,0.1372549,1" name="outline_color"/>
            <Option type="QString" value="no" name="outline_style"/>
            <Option type="QString" value="0.26" name="outline_width"/>
            <Option type="QString" value="MM" name="outline_width_unit"/>
            <Option type="QString" value="solid" name="style"/>
          </Option>
          <data_defined_properties>
            <Option type="Map">
              <Option type="QString" value="" name="name"/>
              <Option name="properties"/>
              <Option type="QString" value="collection" name="type"/>
            </Option>
          </data_defined_properties>
        </layer>
      </symbol>
    </profileFillSymbol>
  </elevation>
  <customproperties>
    <Option type="Map">
      <Option type="QString" value="Value" name="identify/format"/>
      <Option type="QString" value="{&quot;file&quot;: &quot;forecast.tif&quot;, &quot;title&quot;: &quot;Forecast, Soil temperature 0\u20137 cm (synthetic)&quot;, &quot;ramp&quot;: &quot;temperature&quot;, &quot;units&quot;: &quot;\u00b0F&quot;, &quot;low&quot;: 40.0, &quot;high&quot;: 50.0, &quot;steps&quot;: [&quot;2024-04-11 (day 1)&quot;, &quot;2024-04-12 (day 2)&quot;, &quot;2024-04-13 (day 3)&quot;, &quot;2024-04-14 (day 4)&quot;, &quot;2024-04-15 (day 5)&quot;], &quot;dates&quot;: [&quot;2024-04-11&quot;, &quot;2024-04-12&quot;, &quot;2024-04-13&quot;, &quot;2024-04-14&quot;, &quot;2024-04-15&quot;], &quot;classes&quot;: [], &quot;first&quot;: 0, &quot;column&quot;: null, &quot;step_column&quot;: null, &quot;step_values&quot;: [], &quot;table&quot;: null}" name="soilcast/layer"/>
      <Option type="int" value="0" name="soilcast/step"/>
    </Option>
  </customproperties>
  <mapTip enabled="1"></mapTip>
  <pipe-data-defined-properties>
    <Option type="Map">
      <Option type="QString" value="" name="name"/>
      <Option name="properties"/>
      <Option type="QString" value="collection" name="type"/>
    </Option>
  </pipe-data-defined-properties>
  <pipe>
    <provider>
      <resampling maxOversampling="2" zoomedOutResamplingMethod="nearestNeighbour" enabled="false" zoomedInResamplingMethod="nearestNeighbour"/>
    </provider>
    <rasterrenderer band="1" type="singlebandpseudocolor" alphaBand="-1" classificationMax="50" opacity="1" nodataColor="" classificationMin="40">
      <minMaxOrigin>
        <limits>None</limits>
        <extent>WholeRaster</extent>
        <statAccuracy>Estimated</statAccuracy>
        <cumulativeCutLower>0.02</cumulativeCutLower>
        <cumulativeCutUpper>0.98</cumulativeCutUpper>
        <stdDevFactor>2</stdDevFactor>
      </minMaxOrigin>
      <rastershader>
        <colorrampshader clip="0" maximumValue="50" classificationMode="1" labelPrecision="6" colorRampType="INTERPOLATED" minimumValue="40">
          <colorramp type="gradient" name="[source]">
            <Option type="Map">
              <Option type="QString" value="49,54,149,255,rgb:0.1921569,0.2117647,0.5843137,1" name="color1"/>
              <Option type="QString" value="165,0,38,255,rgb:0.6470588,0,0.1490196,1" name="color2"/>
              <Option type="QString" value="ccw" name="direction"/>
              <Option type="QString" value="0" name="discrete"/>
              <Option type="QString" value="gradient" name="rampType"/>
              <Option type="QString" value="rgb" name="spec"/>
              <Option type="QString" value="0.125;69,117,180,255,rgb:0.2705882,0.4588235,0.7058824,1;rgb;ccw:0.25;116,173,209,255,rgb:0.454902,0.6784314,0.8196078,1;rgb;ccw:0.375;171,217,233,255,rgb:0.6705882,0.8509804,0.9137255,1;rgb;ccw:0.5;255,255,191,255,rgb:1,1,0.7490196,1;rgb;ccw:0.625;254,224,144,255,rgb:0.9960784,0.8784314,0.5647059,1;rgb;ccw:0.75;253,174,97,255,rgb:0.9921569,0.6823529,0.3803922,1;rgb;ccw:0.875;244,109,67,255,rgb:0.9568627,0.427451,0.2627451,1;rgb;ccw" name="stops"/>
            </Option>
          </colorramp>
          <item color="#313695" alpha="255" value="40" label="40 °F"/>
          <item color="#4575b4" alpha="255" value="41.25" label="41.2 °F"/>
          <item color="#74add1" alpha="255" value="42.5" label="42.5 °F"/>
          <item color="#abd9e9" alpha="255" value="43.75" label="43.8 °F"/>
          <item color="#ffffbf" alpha="255" value="45" label="45 °F"/>
          <item color="#fee090" alpha="255" value="46.25" label="46.2 °F"/>
          <item color="#fdae61" alpha="255" value="47.5" label="47.5 °F"/>
          <item color="#f46d43" alpha="255" value="48.75" label="48.8 °F"/>
          <item color="#a50026" alpha="255" value="50" label="50 °F"/>
          <rampLegendSettings useContinuousLegend="1" prefix="" orientation="2" direction="0" suffix=" °F" minimumLabel="" maximumLabel="">
            <numericFormat id="basic">
              <Option type="Map">
                <Option type="invalid" name="decimal_separator"/>
                <Option type="int" value="6" name="decimals"/>
                <Option type="int" value="0" name="rounding_type"/>
                <Option type="bool" value="false" name="show_plus"/>
                <Option type="bool" value="true" name="show_thousand_separator"/>
                <Option type="bool" value="false" name="show_trailing_zeros"/>
                <Option type="invalid" name="thousand_separator"/>
              </Option>
            </numericFormat>
          </rampLegendSettings>
        </colorrampshader>
      </rastershader>
    </rasterrenderer>
    <brightnesscontrast brightness="0" gamma="1" contrast="0"/>
    <huesaturation colorizeRed="255" colorizeGreen="128" saturation="0" invertColors="0" grayscaleMode="0" colorizeOn="0" colorizeStrength="100" colorizeBlue="128"/>
    <rasterresampler maxOversampling="2"/>
    <resamplingStage>resamplingFilter</resamplingStage>
  </pipe>
  <blendMode>0</blendMode>
</qgis>
